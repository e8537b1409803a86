"""Measures a real collector, negotiator and schedd under a crowd of simulated startds.

Run it with Kuntur's commands on PATH. It checks every result, prints each figure beside its bound,
and exits with 1 if a result is wrong or a bound is missed. The bounds are those of the full size.
Standard error tells of each step, and of the daemons' process ids for a profiler.

cycle     100,000 slots, and 1,000,000 idle jobs in 5,000 autoclusters from 200 users
queue     the same queue: a restart, and one-job queries while the schedd is busy
growth    those two at a tenth of the size as well, and the quotients
running   20,000 running jobs
history   one job among 1,000,000 that have ended, and reports on them
bad_case  2,000 slots whose START reads the clock, and 4,000 jobs that all differ
idle      a pool with nothing to do
"""

import argparse
import json
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from crowd.crowded import bad_case, crowded
from crowd.figures import Figure, Figures, WrongResultError
from crowd.history import history
from crowd.idle import idle
from crowd.running import running

from daemoncore.errors import PoolError

SHARING = ("cycle", "queue", "growth")
ALONE = {each.__name__: each for each in (running, history, bad_case, idle)}
# Ten is linear. Larger tables fit worse in the processor's caches.
GROWTH_BOUND = 20
_TOO_SHORT_SECONDS = 0.05  # For a quotient that means anything.


def sharing(home: Path, scale: float, wanted: list[str], *, own_core: bool) -> Figures:
    grows = "growth" in wanted
    steps, full = SHARING if grows else wanted, {}
    run = partial(crowded, wanted=steps, own_core=own_core)
    for figure in run(home, scale):
        full[figure.name] = figure.value
        if figure.workload in steps:
            yield figure
    for tenth in run(home.with_name("tenth"), scale / 10) if grows else ():
        if tenth.unit in ("s", "GB"):
            yield Figure("growth", f"{tenth.name}, at a tenth", tenth.value, tenth.unit)
            bound = GROWTH_BOUND if tenth.value > _TOO_SHORT_SECONDS else None
            quotient = full[tenth.name] / max(tenth.value, 1e-6)
            yield Figure("growth", f"{tenth.name}, quotient", quotient, "times", bound)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = [*SHARING, *ALONE]
    parser.add_argument("workloads", nargs="*", default=names, help="by default, all")
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiply sizes by F")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures here too")
    parser.add_argument("--keep", action="store_true", help="keep the pools' folders")
    parser.add_argument(
        "--own-core",
        action="store_true",
        help="give the negotiator a core to itself in the timed cycles. On a small machine, the "
        "claims that follow from its first matches otherwise take most of the CPU",
    )
    options = parser.parse_args()
    if unknown := [name for name in options.workloads if name not in names]:
        parser.error(f"there is no workload '{unknown[0]}'. Choose from {', '.join(names)}")
    if not 0 < options.scale <= 1:
        parser.error("--scale must be above 0, and at most 1")
    return options


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the pool is stopped.
    home = Path(tempfile.mkdtemp(prefix="scale-")).resolve()
    chosen: dict[str, Callable[[Path, float], Figures]] = {}
    if together := [name for name in SHARING if name in options.workloads]:
        chosen["+".join(together)] = partial(sharing, wanted=together, own_core=options.own_core)
    chosen |= {name: ALONE[name] for name in ALONE if name in options.workloads}
    figures, problems = [], []
    for name, workload in chosen.items():
        try:
            for figure in workload(home / name, options.scale):
                print(figure, flush=True)
                figures.append(figure)
        except (WrongResultError, PoolError, RuntimeError) as error:
            problems.append(f"{name}: {error}")
            print(f"WRONG: {problems[-1]}", flush=True)
    if options.json:
        rows = [figure._asdict() | {"missed": figure.is_missed} for figure in figures]
        report = {"scale": options.scale, "figures": rows, "problems": problems}
        options.json.write_text(json.dumps(report, indent=1) + "\n")
    if problems or options.keep:
        print(f"The pools are kept in {home}.")
    else:
        shutil.rmtree(home)
    return int(bool(problems) or any(figure.is_missed for figure in figures))


if __name__ == "__main__":
    sys.exit(main())
