"""condor_status -cod: a line for each COD claim on a slot."""

from collections.abc import Iterable, Iterator

from classad import ClassAd, Value, typed
from kuntur.cli.pool_tables import Summary, Total, View, since
from kuntur.cli.tables import Field, Row, string

_STATES = ("Idle", "Running", "Suspended", "Vacating", "Killing")
_OF_THE_SLOT = ("Name", "MyCurrentTime", "Arch", "OpSys")


def cod_claims(now: float) -> View:
    fields = [
        Field("Name", "Name", width=13),
        Field("ID", "ID", width=5),
        Field("ClaimState", "ClaimState"),
        since("TimeInState", "EnteredCurrentState", now),
        Field("RemoteUser", "RemoteUser"),
        Field("Cpus", "Cpus", right=True),
        Field("JobId", "JobId", string, loose=True),
    ]
    totals = [Total("Total", lambda ads: str(len(ads))), *map(_in_state, _STATES)]
    summary = Summary("Arch OpSys ClaimState", lambda ad: f"{ad['Arch']}/{ad['OpSys']}", totals)
    return View(fields, summary)


def claim_rows(slots: Iterable[ClassAd], names: list[str]) -> Iterator[Row]:
    """A claim's attributes begin with its label, so no query could name them beforehand."""
    for slot in slots:
        for label in typed.text(slot, "CODClaims").replace(",", " ").split():
            slot[f"{label}_ID"] = label
            stored = (name if name in _OF_THE_SLOT else f"{label}_{name}" for name in names)
            yield [slot.get(name, Value.Undefined) for name in stored]


def _in_state(state: str) -> Total:
    return Total(state, lambda ads: str(sum(ad["ClaimState"] == state for ad in ads)))
