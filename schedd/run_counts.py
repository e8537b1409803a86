"""What the metrics count of a run."""

from classad import ClassAd, typed
from daemoncore.metrics.table import JOB_WAIT, RUNS_ENDED, TRANSFER_BYTES, TRANSFER_FAILURES
from daemoncore.wire.jobs import HoldCode
from daemoncore.wire.run_pb2 import RunEnded

_OUTCOMES = {number: name.lower() for name, number in RunEnded.Outcome.items()}
_FAILED: dict[int, str] = {
    HoldCode.TRANSFER_INPUT_ERROR: "input",
    HoldCode.TRANSFER_OUTPUT_ERROR: "output",
}
_MOST_BYTES = 2**44  # The figure comes from the user's own starter.


def count_wait(ad: ClassAd, until: float) -> None:
    """While the job is still idle. Its owner may edit EnteredCurrentStatus, but not QDate."""
    since = typed.integer(ad, "EnteredCurrentStatus", int(until))
    JOB_WAIT.observe(int(until) - max(since, typed.integer(ad, "QDate")))


def count_end(ended: RunEnded, *, has_files: bool) -> None:
    RUNS_ENDED.add(1, _OUTCOMES.get(ended.outcome, "lost"))
    if has_files:
        TRANSFER_BYTES.add(min(ended.usage.input_bytes, _MOST_BYTES), "input")
        TRANSFER_BYTES.add(min(ended.usage.output_bytes, _MOST_BYTES), "output")
        if direction := _FAILED.get(ended.hold.code):
            TRANSFER_FAILURES.add(1, direction)
