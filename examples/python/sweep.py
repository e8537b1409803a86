"""Squares some numbers on a private pool, and follows the jobs in their event log."""

import tempfile
from pathlib import Path

import kuntur

with tempfile.TemporaryDirectory() as folder, kuntur.Pool(NUM_CPUS=2):
    job = kuntur.Submit(
        executable="/usr/bin/expr",
        arguments="$(n) * $(n)",
        initialdir=folder,
        output="$(n).out",
        log="sweep.log",
    )
    result = kuntur.Schedd().submit(job, itemdata=[{"n": n} for n in (2, 3, 4)])

    left = result.num_procs()
    with kuntur.JobEventLog(Path(folder, "sweep.log")) as log:
        for event in log.events(stop_after=120):
            left -= event.type == kuntur.JobEventType.JOB_TERMINATED
            if not left:
                break
    print([int(path.read_text()) for path in sorted(Path(folder).glob("*.out"))])
