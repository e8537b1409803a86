"""This machine's clock and the others', against the collector's."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import chain

from daemoncore.clients.connection import make_query
from daemoncore.clients.session import Session
from daemoncore.clients.whereabouts import listed
from daemoncore.clocks import LEAST_LAG_SECONDS
from daemoncore.errors import PoolError
from daemoncore.identity.membership import CLOCK_SLACK_SECONDS
from daemoncore.wire.collector_pb2 import AdKind
from daemoncore.wire.queue_pb2 import JobQuery
from kuntur.cli.tables import amount
from kuntur.doctor.case import Case, Finding, error, ok, skipped, warning

_TOLERATED_SECONDS = 60
_REMEDY = "Have the wrong one follow a time server, as with 'timedatectl set-ntp true'."
_NOW = make_query(columns=["time()"], limit=1)


def check(case: Case) -> Iterator[Finding]:
    if not (case.token_file or case.config.flag("SHARED_POOL")):
        return
    if not (session := case.session):
        yield skipped("Without a collector, there is no clock to compare with.")
        return
    here = case.config.text("FULL_HOSTNAME")
    if (collector_lead := case.ask(partial(_collector_lead, session))) is None:
        yield skipped("The collector did not tell its time.")
        return
    leads = {here: -collector_lead}
    for schedd in case.ask(lambda: listed(session.collector(), "schedd")):
        if schedd.machine in leads:
            continue
        try:
            lead = case.ask(partial(_schedd_lead, session, schedd.name))
        except (TimeoutError, PoolError):
            yield skipped(f"The schedd {schedd.name} did not tell its time.")
            continue
        if lead is not None:
            leads[schedd.machine] = lead - collector_lead
    leads = case.ask(partial(_slot_leads, case, session)) | leads
    wrong = {machine: lead for machine, lead in leads.items() if abs(lead) > _TOLERATED_SECONDS}
    for machine, lead in sorted(wrong.items()):
        whose = "This machine's clock" if machine == here else f"The clock of {machine}"
        way = "ahead of" if lead > 0 else "behind"
        text = f"{whose} is {_rounded(abs(lead))} {way} the collector's."
        if abs(lead) > CLOCK_SLACK_SECONDS / 2:
            yield error(f"{text} Beyond a day, credentials are refused.", _REMEDY)
        else:
            yield warning(text, _REMEDY)
    if not wrong:
        yield ok(f"No clock is off the collector's, of {len(leads)} that can be seen.")


def _collector_lead(session: Session) -> float | None:
    return _lead(session.collector().rows(AdKind.COLLECTOR_AD, _NOW))


def _schedd_lead(session: Session, name: str) -> float | None:
    """It evaluates only in a job's ad, so one that has never had a job can't tell."""
    schedd, request = session.schedd(name), JobQuery(query=_NOW)
    return _lead(chain(schedd.rows(request), schedd.rows(request, history=True)))


def _lead(rows: Iterator[list[object]]) -> float | None:
    """How far a daemon's clock is ahead of ours, by the least that its answer allows."""
    asked_at = time.time()
    for (told,) in rows:
        return amount(told) - min(max(amount(told), asked_at), time.time())
    return None


def _slot_leads(case: Case, session: Session) -> dict[str, float]:
    """Nobody can ask an execute machine, and its ads' age looks like a clock that is behind."""
    query = make_query("DynamicSlot =!= true", columns=["Machine", "MyCurrentTime - time()"])
    leads: dict[str, float] = {}
    for machine, lead in session.collector().rows(AdKind.SLOT_AD, query):
        if isinstance(machine, str) and isinstance(lead, int):
            leads[machine] = max(lead, leads.get(machine, lead))
    oldest = max(LEAST_LAG_SECONDS, 2 * case.config.number("UPDATE_INTERVAL"))
    return {machine: 0 if -oldest < lead < 0 else lead for machine, lead in leads.items()}


def _rounded(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} seconds"
