"""What comes and goes on the links to other pools, with no network."""

import asyncio
from types import SimpleNamespace

import pytest
from desk import Desk

from classad import ClassAd
from classad.packing import pack
from collector.service import CollectorService
from collector.settings import Settings
from condorfiles.config import config_from_text
from daemoncore.clients.collector_line import Line
from daemoncore.clients.collector_link import CollectorLink
from daemoncore.daemon import Daemon
from daemoncore.errors import DeniedError
from daemoncore.identity.authority import Authority
from daemoncore.identity.caller import Caller, Level
from daemoncore.identity.passes import pool_id
from daemoncore.identity.tickets import TicketSigner
from daemoncore.wire.channel import new_local_address
from daemoncore.wire.collector_pb2 import (
    REQUEST_AD,
    SLOT_AD,
    AdChange,
    AdQuery,
    FromCollector,
    IdleReason,
    Match,
    Origin,
    Receipt,
    Word,
)
from daemoncore.wire.dedicated_pb2 import Lead
from daemoncore.wire.lifeline_pb2 import Ally, Login
from schedd.dedicated import lookout
from schedd.flocking.flock import Flock
from schedd.pool_news import PoolNews
from startd.abroad import Abroad
from startd.guests import Guests
from startd.schedds import Schedds


def daemon_of(role, folder, settings="", **login):
    """It starts nothing, and notes what it would have."""
    config = config_from_text(f"LOCAL_DIR = {folder}\n{settings}", role.upper())
    daemon = Daemon(role, config, Login(ticket_public_key=bytes(32), **login))
    daemon.spawned = []
    daemon.spawn = lambda work: daemon.spawned.append(work.close())
    return daemon


@pytest.fixture
def away(tmp_path):
    return Authority(tmp_path / "away.json")


def reach(pools, away):
    """Every entry turns out to be a collector of `away`. Returns the word sent to each."""
    sent = {pool.address: [] for pool in pools}
    for pool in pools:
        pool.papers, pool.id = away.papers, pool_id(away.pem)
        pool.link.tell = sent[pool.address].append
        pool.link.synced.set()
    return sent


def test_a_ticket_that_comes_through_two_collectors_is_taken_once(tmp_path, away):
    desk, daemon = Desk(tmp_path), daemon_of("schedd", tmp_path, "FLOCK_TO = a:1 b:1")
    negotiator, taken = f"negotiator@{pool_id(away.pem)}", []
    news = PoolNews(desk.schedd, SimpleNamespace(), lambda: None, lambda _word: True)
    news.take_ticket = lambda _ticket, pool: taken.append(pool)
    home = CollectorLink(daemon)
    flock = Flock(daemon, desk.schedd, home, news)
    flock.follow_list()
    reach(flock, away)
    for pool in flock:
        news.on_change(AdChange(source=negotiator, attributes=pack(ClassAd())), pool.address)
    desk.submit()
    ticket = desk.ticket("1.0", negotiator=negotiator)
    request = Match.FromString(ticket.match).request
    home.publish(REQUEST_AD, request, ClassAd())
    news.on_reason(IdleReason(request=request, text="busy"))

    for address in ("b:1", "a:1"):
        flock.on_word(address, Word(sender=negotiator, ticket=ticket))
    assert taken == ["a:1"]


def test_a_startds_receipt_goes_to_each_collector_of_the_pool(tmp_path, away):
    daemon = daemon_of("startd", tmp_path, "COLLECTOR_HOST = a:1 b:1")
    abroad = Abroad(daemon, CollectorLink(daemon), lambda _word, _pool: None)
    abroad.follow_list(may_lend=True)
    sent, negotiator = reach(abroad, away), f"negotiator@{pool_id(away.pem)}"
    assert abroad.check(TicketSigner(away.ticket_private_key)(Match(negotiator=negotiator)))
    assert abroad.takes(Word(recipient=negotiator, receipt=Receipt()))
    [first], [second] = sent.values()
    assert first.id == second.id != 0


def test_a_collector_that_names_an_unknown_head_is_cut_off(tmp_path):
    line = Line(daemon_of("startd", tmp_path), "a:1", {}, SimpleNamespace())
    line._receive(FromCollector(head_number=7))
    assert line._link._closed.is_set()


@pytest.mark.parametrize(("through", "pem"), [("super", b""), ("", b"theirs")])
def test_another_pool_cannot_have_a_local_socket_dialled(tmp_path, through, pem):
    daemon = daemon_of("startd", tmp_path)
    schedds = Schedds(daemon, Desk(tmp_path).startd, lambda: None, lambda _: True, Guests(daemon))
    for contact, dials in ((new_local_address(), 0), ("127.0.0.1:1", 1)):
        word = Word(sender="schedd@a", sender_authority_pem=pem, call_back=contact)
        schedds.on_word(word, through)
        assert len(daemon.spawned) == dials


@pytest.mark.parametrize(("rights", "is_reused"), [(["flock"], True), (["lend"], False)])
def test_a_claim_takes_no_more_jobs_of_a_pool_that_may_no_longer_flock(
    tmp_path, away, rights, is_reused
):
    ally = Ally(papers=away.papers, rights=rights)
    guests = Guests(daemon_of("startd", tmp_path, proof_key=b"shared", allies=[ally]))
    origin = Origin(schedd=pool_id(away.pem))
    assert (guests.is_welcome(origin), guests.is_still_lent(origin)) == (True, is_reused)


def test_another_pools_schedd_reads_slots_but_no_requests():
    guest = Caller("schedd@a", "schedd", frozenset({Level.READ}), pool="away")

    async def find(kind):
        settings = Settings.of(config_from_text("", "COLLECTOR"))
        service = CollectorService("collector@b", ClassAd(), settings)
        return [part async for part in service.find(guest, AdQuery(kind=kind))]

    asyncio.run(find(SLOT_AD))
    with pytest.raises(DeniedError, match="only the slots"):
        asyncio.run(find(REQUEST_AD))


def test_parallel_jobs_are_planned_as_guests_on_machines_that_are_only_lent(away, monkeypatch):
    ads = [ClassAd({"PoolId": pool}) for pool in (pool_id(away.pem), "lender")]
    monkeypatch.setattr(lookout.CollectorClient, "some_slots", lambda *_: ads)
    seen = lookout._abroad(Lead(address="127.0.0.1:1", authority_pem=away.pem), "true")
    assert [ad.get("MatchPoolId") for ad in seen] == [None, pool_id(away.pem)]
