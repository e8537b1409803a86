"""What a schedd has answered, in the shapes that `htcondor2` gives it."""

from collections.abc import Sequence

from classad import ClassAd
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.queue_pb2 import Counts, Selection, Tally
from kuntur.api.job_ids import WHOLE_CLUSTER

_STATES = {
    "Idle": [JobStatus.IDLE],
    "Running": [JobStatus.RUNNING, JobStatus.TRANSFERRING_OUTPUT],
    "Removed": [JobStatus.REMOVED],
    "Completed": [JobStatus.COMPLETED],
    "Held": [JobStatus.HELD],
    "Suspended": [JobStatus.SUSPENDED],
    "Jobs": list(JobStatus),
}


class SubmitResult:
    """What `Schedd.submit` has queued."""

    def __init__(self, cluster: int, jobs: int, ad: ClassAd, *, spooled: bool) -> None:
        self._cluster, self._jobs, self._ad, self._spooled = cluster, jobs, ad, spooled

    def cluster(self) -> int:
        return self._cluster

    def clusterad(self) -> ClassAd:
        """The attributes that the jobs share, as they were submitted."""
        return self._ad

    def first_proc(self) -> int:
        return 0

    def num_procs(self) -> int:
        return self._jobs

    def __int__(self) -> int:
        return self._cluster

    def __repr__(self) -> str:
        return f"SubmitResult(cluster={self._cluster}, first_proc=0, num_procs={self._jobs})"


def action_ad(chosen: Sequence[Selection], tallies: Sequence[Tally], queued: int) -> ClassAd:
    done = sum(tally.done for tally in tallies)
    missing = [
        job
        for selection, tally in zip(chosen, tallies, strict=True)
        for job in selection.jobs
        if job.proc != WHOLE_CLUSTER and tally == Tally()
    ]
    return ClassAd(
        {
            "TotalError": 0,
            "TotalSuccess": done,
            "TotalNotFound": len(missing),
            "TotalBadStatus": sum(tally.wrong_state for tally in tallies),
            "TotalAlreadyDone": sum(tally.already for tally in tallies),
            "TotalPermissionDenied": sum(tally.denied for tally in tallies),
            "TotalJobAds": queued,
            "TotalChangedAds": int(done > 0),  # In HTCondor too, it only says whether any was.
        }
    )


def summary_ad(counts: Counts) -> ClassAd:
    ad = ClassAd({"MyType": "Summary"})
    for prefix, by_status in ("", counts.selected), ("Allusers", counts.all):
        for name, states in _STATES.items():
            ad[prefix + name] = sum(by_status.get(state, 0) for state in states)
    return ad
