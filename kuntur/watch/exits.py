"""The conditions of condor_watch_q's -exit."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kuntur.cli.entry import CommandError
from kuntur.watch.progress import Progress, Stage

_STATES = {
    "active": (Stage.RUNNING, Stage.IDLE, Stage.HELD, Stage.LATER),
    "done": (Stage.DONE, Stage.FAILED),  # As in HTCondor: completed, with whatever exit code.
    "idle": (Stage.IDLE,),
    "running": (Stage.RUNNING,),
    "held": (Stage.HELD,),
    "failed": (Stage.FAILED,),
    "removed": (Stage.REMOVED,),
}


class Exit(NamedTuple):
    grouper: str
    state: str
    status: int

    @classmethod
    def parse(cls, text: str) -> "Exit":
        pattern = rf"(all|any|none),({'|'.join(_STATES)})(?:,([0-9]{{1,3}}))?"
        found = re.fullmatch(pattern, text.lower().replace(" ", ""))
        if not found or int(found[3] or 0) > 255:
            raise CommandError(
                f"-exit can't read '{text}'. Write all, any or none; then one of "
                f"{', '.join(_STATES)}; then a status up to 255, as in -exit any,held,1."
            )
        return cls(found[1], found[2], int(found[3] or 0))

    def is_met(self, batches: Sequence[Progress]) -> bool:
        counts = Counter[Stage]()
        for batch in batches:
            counts.update(batch.counts)
            # A DAG that is still wrapping up, or a sweep whose next jobs are not in its log.
            if batch.is_active and not any(batch.counts[each] for each in _STATES["active"]):
                counts[Stage.LATER] += 1
        meeting = sum(counts[stage] for stage in _STATES[self.state])
        answers = {"all": meeting == counts.total(), "any": meeting > 0, "none": meeting == 0}
        return answers[self.grouper]
