"""The adapter for sites with no queue, where each node is a detached process on a host.

A task's plan names its hosts, and is stored before any of them hears of it. On the host, the
start and the first poll race for one link, so a poll's "never started" stays true.
"""

import asyncio
import json
import os
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol, TypeVar

from gridmanager.batch.adapter import RejectedError, Report, SiteError, State, Task
from gridmanager.batch.hosts import GRACE_SECONDS, Host, Life, Node
from gridmanager.batch.kinds import Access
from gridmanager.batch.records import LAST_WORDS_BYTES, Record, all_records, on_disk
from gridmanager.batch.script import Exit, check, worst

_HOSTS_AT_ONCE = 32
ABANDON_SECONDS = 3600  # How long a cancelled task waits for a host that does not answer.
_T = TypeVar("_T")


class Site(Protocol):
    """What differs from one such site to another."""

    is_bounded: bool  # Whether hosts can be taken.

    def host(self, name: str) -> Host: ...

    async def choose(self, count: int, taken: Counter[str]) -> list[str]:
        """A host for each node. Raises FullError if too few are free."""


class FullError(SiteError):
    """Too few hosts are free."""


@dataclass(frozen=True)
class _Plan:
    record: Record
    id: str
    hosts: list[str]
    seconds: float
    made_at: float
    conclusion: Report | None = None
    being_submitted: bool = False
    cancelled: bool = False

    def nodes(self) -> dict[str, str]:
        """The host of each node, by the node's name."""
        return {f"{self.record.tag}.{self.id}.{n}": host for n, host in enumerate(self.hosts)}


def _read_plans(records: Iterable[Record]) -> list[_Plan]:
    plans = []
    for record in records:
        if text := record.read("plan"):
            now = (record.conclusion(), record.is_being_submitted(), record.is_cancelled())
            try:
                id, hosts, seconds, made_at = json.loads(text)
            except (ValueError, TypeError):
                raise SiteError(f"{record.folder / 'plan'} is damaged") from None
            plans.append(_Plan(record, id, hosts, seconds, made_at, *now))
    return plans


def _by_host(plans: Iterable[_Plan]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for plan in plans:
        for name, host in plan.nodes().items():
            names[host].append(name)
    return names


class DetachedAdapter:
    def __init__(self, access: Access, site: Site) -> None:
        self._root: Path = access.folder
        self._patience_seconds = access.patience_seconds
        self._site = site
        self._choosing = asyncio.Lock()

    async def _plans(self, tags: Iterable[str]) -> list[_Plan]:
        return await on_disk(_read_plans, [Record(self._root, tag) for tag in tags])

    async def submit(self, task: Task) -> str:
        check(task)
        if task.queue or task.project or task.options:
            raise RejectedError("this kind of site has no queues, projects or submit options")
        record = Record(self._root, task.tag)
        async with self._choosing:
            if await on_disk(record.has, "plan"):
                raise SiteError(f"task {task.tag} has been submitted before")
            hosts = await self._choose(task.nodes)
            plan = _Plan(record, os.urandom(4).hex(), hosts, task.seconds, time.time())
            lock = await on_disk(_store, plan)
        with lock:
            starts = _by_host([plan]).items()
            _, errors = await on_each({h: self._site.host(h).start(task, n) for h, n in starts})
            _raise_any(errors)
            await on_disk(record.write, "started")
        return plan.id

    async def _choose(self, count: int) -> list[str]:
        async def under_way() -> list[_Plan]:
            if not self._site.is_bounded:
                return []
            plans = await on_disk(lambda: _read_plans(all_records(self._root)))
            return [plan for plan in plans if not plan.conclusion]

        plans = await under_way()
        try:
            return await self._site.choose(count, Counter(h for p in plans for h in p.hosts))
        except FullError:
            await self._look(plans)  # Some may have ended since the last poll.
            plans = await under_way()
            return await self._site.choose(count, Counter(h for p in plans for h in p.hosts))

    async def poll(self, tags: Collection[str]) -> dict[str, Report]:
        reports, errors, is_news = await self._look(await self._plans(tags))
        if not is_news:
            _raise_any(errors)
        return reports

    async def _look(
        self, plans: list[_Plan]
    ) -> tuple[dict[str, Report], dict[str, SiteError], bool]:
        """The reports, the hosts that failed, and whether anything is known in spite of them."""
        asked = [plan for plan in plans if not plan.conclusion and not plan.being_submitted]
        stopping = _by_host(plan for plan in asked if plan.cancelled)
        answers, errors = await on_each(
            {
                host: self._site.host(host).look(names, stopping[host])
                for host, names in _by_host(asked).items()
            }
        )
        nodes = {name: node for answer in answers.values() for name, node in answer.items()}
        judged = await on_disk(lambda: {p.record.tag: self._judge(p, nodes, errors) for p in plans})
        reports = {tag: report for tag, report in judged.items() if report}
        has_end = any(report.state is State.ENDED for report in reports.values())
        return reports, errors, bool(answers) or has_end

    def _judge(
        self, plan: _Plan, seen: Mapping[str, Node], errors: Mapping[str, SiteError]
    ) -> Report | None:
        if plan.conclusion:
            return plan.conclusion
        if plan.being_submitted:
            return Report(plan.id, State.QUEUED, "it is being started")
        nodes = [seen[name] for name in plan.nodes() if name in seen]
        silent = [errors[host] for host in plan.hosts if host in errors]
        lives = [node for node in nodes if node.life is not Life.VOID]
        was_started = plan.record.has("started")
        if not lives and not silent and not was_started:
            plan.record.erase()
            return None
        is_partial = len(lives) < len(nodes)
        if is_partial:
            plan.record.mark_cancelled()  # The next poll ends the nodes that did start.
        started_at = min((node.started_at for node in lives), default=plan.made_at)
        ends_at = started_at + plan.seconds if plan.seconds else None
        # A keeper ends its node on time, whether or not it can be reached.
        is_over = ends_at and time.time() > ends_at + self._patience_seconds + GRACE_SECONDS
        is_abandoned = plan.record.seconds_since_cancelled() > ABANDON_SECONDS
        is_awaited = silent and not is_over and not is_abandoned
        if is_awaited or any(node.life is Life.RUNNING for node in lives):
            return Report(plan.id, State.RUNNING, _join(silent), started_at, ends_at)
        if silent:
            fate = "its time is over" if is_over else "it was cancelled, and may still run"
            end = Exit(f"{fate}; its host does not answer: {_join(silent)}")
        elif plan.cancelled and not lives:
            end = Exit("cancelled")
        elif is_partial and was_started:
            end = Exit("the folder of a node was removed from its host")
        elif is_partial:
            end = Exit("not all of its nodes could be started")
        else:
            end = worst([node.exit for node in lives])
        report = Report(plan.id, State.ENDED, end.reason, started_at, None, end.code, end.signal)
        plan.record.conclude(report)
        return report

    async def cancel(self, tags: Collection[str]) -> None:
        plans = [plan for plan in await self._plans(tags) if not plan.conclusion]
        for plan in plans:
            with suppress(SiteError):  # A full disk must not keep a task alive.
                await on_disk(plan.record.mark_cancelled)
        stops = _by_host(plans).items()
        _, errors = await on_each({h: self._site.host(h).look((), names) for h, names in stops})
        _raise_any(errors)

    async def last_words(self, tag: str) -> str:
        with suppress(SiteError):
            for plan in await self._plans([tag]):
                for name, host in list(plan.nodes().items())[:3]:
                    if words := await self._site.host(host).last_words(name, LAST_WORDS_BYTES):
                        return words
        return ""

    async def forget(self, tags: Collection[str]) -> None:
        """A host that does not answer keeps the folders of its nodes."""
        plans = [plan for plan in await self._plans(tags) if plan.conclusion]
        await on_each({h: self._site.host(h).forget(n) for h, n in _by_host(plans).items()})
        for plan in plans:
            await on_disk(plan.record.erase)


def _store(plan: _Plan) -> IO[bytes]:
    plan.record.erase()  # What a crash has left before there was a plan.
    lock = plan.record.begin()
    try:
        facts = [plan.id, plan.hosts, plan.seconds, plan.made_at]
        plan.record.write("plan", json.dumps(facts), durable=True)
    except OSError:
        lock.close()
        raise
    return lock


async def on_each(
    calls: Mapping[str, Awaitable[_T]],
) -> tuple[dict[str, _T], dict[str, SiteError]]:
    """The answers and the errors, by host. One host's failure does not touch the others."""
    answers: dict[str, _T] = {}
    errors: dict[str, SiteError] = {}
    room = asyncio.Semaphore(_HOSTS_AT_ONCE)

    async def one(host: str) -> None:
        async with room:
            try:
                answers[host] = await calls[host]
            except SiteError as error:
                errors[host] = error

    await asyncio.gather(*map(one, calls))
    return answers, errors


def _join(errors: Iterable[SiteError]) -> str:
    return "; ".join(list(dict.fromkeys(map(str, errors)))[:3])


def _raise_any(errors: Mapping[str, SiteError]) -> None:
    if errors:
        raise SiteError(_join(errors.values()))
