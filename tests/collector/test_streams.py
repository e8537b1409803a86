import asyncio
import random

import pytest
from paper_collector import PaperCollector, in_loop, when
from paper_pool import request_ad

from collector import admission, attendance, feed, pauses
from collector.service import MAX_QUERIES_PER_CALLER
from daemoncore.errors import DeniedError, PoolError
from daemoncore.identity.caller import Caller, Level
from daemoncore.wire import heads
from daemoncore.wire.collector_pb2 import REQUEST_AD, SLOT_AD, AdChange, AdQuery, Receipt, Word


def receipt(match_id):
    return Word(recipient="negotiator@central", receipt=Receipt(match_id=match_id, fate="GRANTED"))


@in_loop
async def test_a_stopped_watcher_costs_a_key_for_each_ad_and_then_catches_up_in_order():
    collector = PaperCollector()
    watcher, startd = await collector.watcher(), collector.connect("startd", "a")
    watcher.reading.clear()
    for name in ("slot1@a", "slot2@a"):
        startd.slot(name)
    for number in range(500):
        startd.change("slot1@a", Bulk=f"{number}" * 10_000, Number=number)
    startd.publish(SLOT_AD, "slot2@a", b"", form="REMOVAL")
    startd.send(word=receipt("1"))
    await startd.sync()

    watcher.reading.set()
    await when(lambda: watcher.all("word"))
    assert watcher.heard[-1].HasField("word")
    assert [ad["Number"] for ad in watcher.view.values()] == [499]
    assert sum(item.ByteSize() for item in watcher.heard) < 2 * feed.WINDOW_BYTES


@pytest.mark.parametrize(("layouts", "most_share"), [(2, 0.3), (5, 1.01)])
@in_loop
async def test_a_snapshot_sends_shared_names_once(monkeypatch, layouts, most_share):
    monkeypatch.setattr(heads, "MOST_HEADS", 3)
    collector = PaperCollector()
    startd = collector.connect("startd", "a")
    for number in range(40):
        names = [f"ALongNameOfKind{number % layouts}Number{each}" for each in range(100)]
        startd.slot(f"slot{number}@a", **dict.fromkeys(names, number))
    await startd.sync()

    plain = await collector.watcher()
    keeper = collector.connect("negotiator", "other")
    await keeper.sync(SLOT_AD, keeps_heads=True)
    assert len(plain.view) == 40 and keeper.view == plain.view
    assert keeper.heard_bytes < most_share * plain.heard_bytes


@pytest.mark.parametrize("kinds", [[SLOT_AD, REQUEST_AD], [REQUEST_AD, SLOT_AD]])
@in_loop
async def test_a_snapshot_has_the_kinds_in_the_order_of_the_watch(kinds):
    collector = PaperCollector()
    startd, schedd = collector.connect("startd", "a"), collector.connect("schedd", "b")
    startd.slot("slot1@a")
    schedd.publish(REQUEST_AD, "r", request_ad())
    await asyncio.gather(startd.sync(), schedd.sync())
    watcher = await collector.watcher(*kinds)
    assert [change.kind for change in watcher.all("change")] == kinds


@in_loop
async def test_a_daemon_that_does_not_read_its_word_is_cut_off(caplog):
    collector = PaperCollector()
    watcher, startd = await collector.watcher(), collector.connect("startd", "a")
    watcher.reading.clear()
    for _ in range(40):
        startd.send(word=receipt("x" * 500_000))
    await startd.sync()
    await when(watcher.call.done)
    assert "Cutting off negotiator@central, which does not read" in caplog.text


@in_loop
async def test_a_new_watcher_gets_all_ads_before_synced_while_they_change():
    collector = PaperCollector()
    startd = collector.connect("startd", "a")
    for number in range(200):
        startd.slot(f"slot{number}@a", Bulk="x" * 20_000, Number=0)
    await startd.sync()
    watching = asyncio.create_task(collector.watcher())
    for number in range(200):
        startd.change(f"slot{number}@a", Number=1)
    watcher = await watching
    assert len(watcher.view) == 200
    await when(lambda: {ad["Number"] for ad in watcher.view.values()} == {1})


@in_loop
async def test_a_few_daemons_at_a_time_send_their_ads(monkeypatch):
    monkeypatch.setattr(admission, "TURN_SECONDS", 600)
    collector = PaperCollector()
    startds = [collector.connect("startd", f"m{number}") for number in range(40)]

    def admitted():
        return sum(len(startd.all("turn")) for startd in startds)

    await when(lambda: admitted() >= admission.AT_ONCE and startds[-1].all("welcome"))
    assert admitted() == admission.AT_ONCE
    await startds[0].sync()
    await startds[1].leave()
    await when(lambda: admitted() == admission.AT_ONCE + 2)


@in_loop
async def test_daemons_that_stall_in_their_turn_keep_nobody_out(monkeypatch):
    monkeypatch.setattr(admission, "TURN_SECONDS", 0.01)
    collector = PaperCollector()
    startds = [collector.connect("startd", f"m{number}") for number in range(40)]
    await when(lambda: all(startd.all("turn") for startd in startds))


@in_loop
async def test_only_a_silent_daemon_s_ads_expire(caplog):
    collector = PaperCollector(silence_seconds=0.3)
    silent, lively = collector.connect("startd", "a"), collector.connect("startd", "b")
    silent.slot("slot1@a")
    lively.slot("slot1@b")
    ticking = asyncio.create_task(collector.service.attendance.keep_time())
    await when(lambda: lively.send(beat={}) or silent.call.done())
    ticking.cancel()
    assert await (await collector.watcher()).names() == ["slot1@b"]
    assert lively.all("beat") and "startd@a on a has fallen silent" in caplog.text


@in_loop
async def test_a_successor_replaces_a_daemon_only_if_that_does_not_answer(monkeypatch):
    monkeypatch.setattr(attendance, "_PROBE_SECONDS", 0.2)
    collector = PaperCollector()
    first = collector.connect("startd", "a")
    first.slot("slot1@a")
    await first.sync()
    copy = collector.connect("startd", "a")
    await when(lambda: first.send(beat={}) or copy.call.done())
    with pytest.raises(DeniedError, match="reports to this collector already"):
        await copy.call

    await first.sync()
    successor = collector.connect("startd", "a")
    successor.slot("slot2@a")
    await successor.sync()
    assert first.call.done()
    assert await (await collector.watcher()).names() == ["slot2@a"]


@in_loop
async def test_queries_that_nobody_reads_are_bounded_for_each_caller():
    collector = PaperCollector()
    startd = collector.connect("startd", "a")
    startd.slot("slot1@a")
    await startd.sync()

    def query(user):
        caller = Caller(user, "user", frozenset({Level.READ}))
        return collector.service.find(caller, AdQuery(kind=SLOT_AD))

    stalled = [query("ann") for _ in range(MAX_QUERIES_PER_CALLER)]
    for each in stalled:
        await anext(each)
    with pytest.raises(PoolError, match="unfinished queries"):
        await anext(query("ann"))
    assert (await anext(query("bob"))).ads
    await stalled[0].aclose()
    assert (await anext(query("ann"))).ads


@in_loop
async def test_a_startd_may_not_watch():
    startd = PaperCollector().connect("startd", "a")
    startd.slot("slot1@a")
    await startd.sync(SLOT_AD)
    assert startd.view == {} and "may not watch" in startd.all("rejection")[0].reason


@in_loop
async def test_a_successor_keeps_its_ads_while_many_old_ones_are_still_going(monkeypatch):
    collector = PaperCollector(is_shared=False)
    watcher, first = await collector.watcher(), collector.connect("startd", "a")
    for number in range(300):
        first.slot(f"slot{number}@a")
    await first.sync()
    monkeypatch.setattr(pauses, "SLICE_SECONDS", -1)
    await first.leave()
    assert collector.service.own_ads()[0]["HostsTotal"] > 200

    successor, names = collector.connect("startd", "a"), [f"slot{n}@a" for n in range(10)]
    for name in names:
        successor.slot(name)
    await successor.sync()
    assert await watcher.names() == names


@in_loop
async def test_in_a_larger_pool_more_word_may_wait_for_the_negotiator(monkeypatch):
    monkeypatch.setattr(feed, "WINDOW_BYTES", 0)
    monkeypatch.setattr(feed, "MAX_WAITING_BYTES", 1000)
    collector = PaperCollector()
    watcher, startd = await collector.watcher(), collector.connect("startd", "a")
    watcher.reading.clear()
    for number in range(50):
        startd.slot(f"slot{number}@a")
    for number in range(200):
        startd.send(word=receipt(str(number)))
    await startd.sync()
    watcher.reading.set()
    await when(lambda: len(watcher.all("word")) == 200)
    assert [word.receipt.match_id for word in watcher.all("word")] == list(map(str, range(200)))


@in_loop
async def test_a_watcher_that_is_a_little_behind_gets_differences(monkeypatch):
    monkeypatch.setattr(feed, "WINDOW_BYTES", 0)
    collector = PaperCollector()
    startd = collector.connect("startd", "a")
    for number in range(5):
        startd.slot(f"slot{number}@a")
    await startd.sync()
    watcher = await collector.watcher()
    watcher.reading.clear()
    for number in range(5):
        startd.change(f"slot{number}@a", Cpus=1)
    await startd.sync()
    watcher.reading.set()
    await when(lambda: all("Cpus" in ad for ad in watcher.view.values()))
    assert [change.form for change in watcher.all("change")[5:]] == [AdChange.DIFFERENCE] * 5


@in_loop
async def test_a_watcher_ends_with_the_pool_s_ads_however_it_reads(monkeypatch):
    monkeypatch.setattr(feed, "WINDOW_BYTES", 300)
    rng, collector = random.Random(4), PaperCollector()
    watcher, startd = await collector.watcher(), collector.connect("startd", "a")
    for turn in range(1, 21):
        for number in range(40):
            name, chance = f"slot{rng.randrange(4)}@a", rng.random()
            if chance < 0.2:
                startd.slot(name, Turn=turn)
            elif chance < 0.25:
                startd.publish(SLOT_AD, name, b"", form="REMOVAL")
            else:
                startd.change(name, rng.sample("ABC", 1), **{rng.choice("ABC"): number})
            (watcher.reading.set if rng.random() < 0.1 else watcher.reading.clear)()
            await asyncio.sleep(0)
        startd.send(word=receipt(str(turn)))
        watcher.reading.set()
        await when(lambda turn=turn: len(watcher.all("word")) == turn)
        fresh = collector.connect("schedd", f"s{turn}")
        await fresh.sync(SLOT_AD)
        assert watcher.view == fresh.view
        await fresh.leave()
