"""Passes orders to startds and masters, which have no open port."""

import asyncio
import logging
import secrets
from collections.abc import Iterable, Mapping

from classad import ClassAd, typed
from collector.attendance import Attendee
from collector.pauses import paced
from collector.registry import NAMING, Registry
from collector.warrant import MAX_WORD_BYTES
from daemoncore.errors import PoolError, RequestError
from daemoncore.identity.caller import USER_ROLE, Caller
from daemoncore.naming import meant
from daemoncore.wire.collector_pb2 import (
    AdKind,
    CodOrder,
    FromCollector,
    MachineOrder,
    MasterOrder,
    MasterOrders,
    OrderAnswer,
    Outcome,
    Word,
)

PATIENCE_SECONDS = 10
_MASTER_PATIENCE_SECONDS = 20  # It checks the settings before it answers.

_log = logging.getLogger(__name__)


class OrderRelay:
    def __init__(self, name: str, present: Mapping[str, Attendee], registry: Registry) -> None:
        self._own_master = f"master@{name.partition('@')[2]}"
        self._present, self._registry = present, registry
        # By daemon and order.
        self._awaited: dict[tuple[str, str], asyncio.Future[OrderAnswer]] = {}

    async def to_startds(self, order: MachineOrder) -> Outcome:
        """Returns once the order is obeyed."""
        name, order.id = order.name, secrets.token_hex(8)
        words = []
        for startd, slot in _addressees(name, await self._ads(AdKind.SLOT_AD, name)).items():
            order.name = slot
            words.append(Word(recipient=startd, order=order))
        if not words:
            return Outcome(name=name, refusal=_no_such_startd(name), absent=True)
        answers = await self._ask(words, order.id, PATIENCE_SECONDS)
        if len(answers) < len(words):
            raise RequestError(f"'{name}' does not answer. It may still obey: see condor_status.")
        refusals = (answer.refusal for answer in answers.values())
        return Outcome(name=name, refusal=next(filter(None, refusals), ""))

    async def on_demand(self, caller: Caller, order: CodOrder) -> OrderAnswer:
        """Whatever the order says about its sender is replaced."""
        if caller.role != USER_ROLE or order.ByteSize() > MAX_WORD_BYTES:
            raise RequestError("a COD order must come from a user, and be smaller than 1 MiB.")
        name, order.id = order.name, secrets.token_hex(8)
        order.user, order.domain, order.machine = caller.name, caller.domain, caller.machine
        addressees = _addressees(name, await self._ads(AdKind.SLOT_AD, name))
        if not addressees:
            return OrderAnswer(refusal=_no_such_startd(name), absent=True)
        startd, order.name = min(addressees.items())
        word = Word(recipient=startd, cod_order=order)
        if not (answers := await self._ask([word], order.id, PATIENCE_SECONDS)):
            raise PoolError(f"'{name}' does not answer. It may still obey: see condor_status -cod.")
        return answers[startd]

    async def to_masters(self, caller: Caller, orders: MasterOrders) -> list[Outcome]:
        order = MasterOrder(
            id=secrets.token_hex(8),
            request=orders.request,
            user=caller.name,
            domain=caller.domain,
            machine=caller.machine,
            address=caller.address,
            is_admin=caller.is_admin,
        )
        masters = await self._ads(AdKind.MASTER_AD)
        sources = {typed.text(ad, "Name"): source for source, ad in masters}
        known = {typed.text(ad, "Name"): typed.text(ad, "Machine") for _, ad in masters}
        outcomes = [_find_master(name, known) for name in orders.names]
        wanted = {sources[outcome.name] for outcome in outcomes if not outcome.refusal}
        _log.info("Passing an order of %s to %d master(s).", caller.name, len(wanted))
        answers: dict[str, str] = {}
        # Its own master is the last, since the order may stop this collector.
        for group in (wanted - {self._own_master}, wanted & {self._own_master}):
            words = [Word(recipient=master, master_order=order) for master in group]
            heard = await self._ask(words, order.id, _MASTER_PATIENCE_SECONDS)
            answers.update({master: answer.refusal for master, answer in heard.items()})
        silent = "it does not answer. It may still obey: see its MasterLog."
        for outcome in outcomes:
            outcome.refusal = outcome.refusal or answers.get(sources[outcome.name], silent)
        return outcomes

    def on_answer(self, sender: str, answer: OrderAnswer) -> None:
        if (awaited := self._awaited.get((sender, answer.id))) and not awaited.done():
            answer.refusal = answer.refusal[:2000]
            awaited.set_result(answer)

    async def _ads(self, kind: AdKind, text: str = "") -> list[tuple[str, ClassAd]]:
        """The sources and names of running daemons' ads whose Name or Machine has this text."""
        found, text = [], text.lower()
        async for some in paced(list(self._registry.keys_of(kind))):
            for key in some:
                ad, source = self._registry.get(key), key[1]
                if ad is None or source not in self._present:
                    continue
                if text in ad.text("Name").lower() or text in ad.text("Machine").lower():
                    found.append((source, ad.reading(NAMING)))
        return found

    async def _ask(
        self, words: list[Word], order_id: str, seconds: float
    ) -> dict[str, OrderAnswer]:
        """The answers that have come in time."""
        futures = {}
        for word in words:
            if (attendee := self._present.get(word.recipient)) and attendee.caller.pool:
                raise RequestError(
                    f"that machine is lent by the pool {attendee.caller.pool}, and takes orders "
                    "only there."
                )
        for word in words:
            if attendee := self._present.get(word.recipient):
                word.sender = "collector"
                attendee.feed.send(FromCollector(word=word))
                futures[word.recipient] = future = asyncio.get_running_loop().create_future()
                self._awaited[word.recipient, order_id] = future
        try:
            if futures:
                await asyncio.wait(futures.values(), timeout=seconds)
        finally:
            for name in futures:
                del self._awaited[name, order_id]
        return {name: future.result() for name, future in futures.items() if future.done()}


def _no_such_startd(name: str) -> str:
    return f"no running startd has a slot or a machine named '{name}'. 'condor_status' lists them."


def _find_master(name: str, known: Mapping[str, str]) -> Outcome:
    try:
        full = name if name in known else meant(name, known.items())
    except RequestError as error:
        return Outcome(name=name, refusal=str(error))
    if full is None:
        why = f"the pool has no master named '{name}'. 'condor_status -master' lists them."
        return Outcome(name=name, refusal=why, absent=True)
    return Outcome(name=full)


def _addressees(name: str, slots: Iterable[tuple[str, ClassAd]]) -> dict[str, str]:
    """For each startd that is meant, the full name of its slot, or nothing for all of them."""
    wanted = name.lower()
    exact: dict[str, str] = {}
    short: dict[str, str] = {}
    hosts: set[str] = set()
    for source, ad in slots:
        slot = typed.text(ad, "Name")
        for full, part in (
            (slot.partition("@")[2], ""),
            (typed.text(ad, "Machine"), ""),
            (slot, slot),
        ):
            local, at, host = full.lower().rpartition("@")
            if wanted == full.lower():
                exact[source] = part
            elif wanted == local + at + host.partition(".")[0]:
                short[source] = part
                hosts.add(host)
    if not exact and len(hosts) > 1:
        raise RequestError(
            f"'{name}' may be on {' or '.join(sorted(hosts)[:5])}. Give the full name."
        )
    return exact or short
