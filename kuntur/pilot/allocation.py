"""What the site has given this node, by the variables that its scheduler sets."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from classad import ClassAd, ClassAdException, parseOne, typed
from daemoncore.pilots.briefing import Briefing


class Allocation(NamedTuple):
    cpus: int  # For these two, 0 is all that the node has.
    memory_mib: int
    ends_at: float
    scratch: str | None
    hides_gpus: bool  # It has been given none, though it may see the node's.

    @classmethod
    def of(cls, briefing: Briefing, environ: Mapping[str, str], now: float) -> "Allocation":
        def number(name: str) -> int:
            return int(text) if (text := environ.get(name, "")).isdecimal() else 0

        slot, is_slurms = _slot(environ), briefing.kind == "slurm"
        is_condors = briefing.kind == "condor"
        cpus, memory_mib, ends_at = briefing.cpus, briefing.memory_mib, now + briefing.seconds
        scratch = briefing.scratch or None
        if is_slurms:  # On some sites a node comes whole, whatever was asked for.
            cpus = cpus or number("SLURM_CPUS_ON_NODE")
            by_cpu = number("SLURM_MEM_PER_CPU") * number("SLURM_CPUS_ON_NODE")
            memory_mib = memory_mib or number("SLURM_MEM_PER_NODE") or by_cpu
            ends_at = min(ends_at, number("SLURM_JOB_END_TIME") or ends_at)
            scratch = scratch or environ.get("SLURM_TMPDIR")
        elif is_condors:
            cpus = cpus or typed.integer(slot, "Cpus")
            memory_mib = memory_mib or typed.integer(slot, "Memory")
            scratch = scratch or environ.get("_CONDOR_SCRATCH_DIR")
        hides_gpus = (is_slurms or is_condors) and not environ.get("CUDA_VISIBLE_DEVICES")
        return cls(cpus, memory_mib, ends_at, scratch, hides_gpus and not briefing.gpus)

    @property
    def settings(self) -> str:
        knobs = {"NUM_CPUS": self.cpus, "MEMORY": self.memory_mib}
        lines = [f"{knob} = {amount}\n" for knob, amount in knobs.items() if amount]
        return "".join(lines) + "STARTD_DETECT_GPUS = false\n" * self.hides_gpus


def _slot(environ: Mapping[str, str]) -> ClassAd:
    with suppress(KeyError, OSError, ClassAdException):
        return parseOne(Path(environ["_CONDOR_MACHINE_AD"]).read_text(errors="replace"))
    return ClassAd()
