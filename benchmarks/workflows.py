"""Times a chain of trivial DAG nodes, and the loading of a large DAG.

    python benchmarks/workflows.py [--chain 100] [--nodes 100000] [--peer DRIVER]

With --peer, HTCondor runs the start of the same chain, with its default timers.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

KUNTUR = Path(__file__).with_name("peer") / "kuntur-pool"
SETTINGS = "NUM_CPUS = 2\nDAGMAN_USE_STRICT = 0\n"  # Strict HTCondor refuses logs under /tmp.
NODE = "executable = /bin/true\ntransfer_executable = false\nrequest_memory = 32\nqueue\n"
PEER_CHAIN = 3
WIDTH = 100

Run = Callable[..., str]


@contextmanager
def pool(driver: Path) -> Iterator[tuple[Path, Run]]:
    folder = Path(tempfile.mkdtemp(prefix="workflows-"))
    work = folder / "work"
    work.mkdir()
    folder.chmod(0o755)
    work.chmod(0o777)
    (folder / "settings").write_text(SETTINGS)
    (work / "node.sub").write_text(NODE)

    def drive(*words: object) -> str:
        command = [str(word) for word in (driver, *words)]
        return subprocess.run(command, cwd=work, check=True, capture_output=True, text=True).stdout

    drive("start", folder, folder / "settings")
    try:
        yield work, lambda *words: drive("run", folder, *words)
    finally:
        drive("stop", folder)
        shutil.rmtree(folder, ignore_errors=True)


def seconds_until(path: Path, text: str, began: float) -> float:
    while not (path.exists() and text in path.read_text()):
        if time.monotonic() > began + 600:
            sys.exit(f"{path} never got '{text}'.")
        time.sleep(0.01)
    return time.monotonic() - began


def chain(work: Path, run: Run, length: int) -> float:
    """From the command's start until the manager's end is logged."""
    lines = [f"JOB n{n} node.sub" for n in range(length)]
    lines += (f"PARENT n{n - 1} CHILD n{n}" for n in range(1, length))
    (work / "chain.dag").write_text("\n".join(lines))
    began = time.monotonic()
    run("condor_submit_dag", "chain.dag")
    seconds = seconds_until(work / "chain.dag.dagman.log", "Job terminated", began)
    ran = (work / "chain.dag.nodes.log").read_text().count("(return value 0)")
    if ran != length:
        sys.exit(f"Only {ran} of {length} nodes succeeded.")
    return seconds


def large(work: Path, run: Run, nodes: int) -> tuple[float, float]:
    """Until the command returns, and until a node is in the queue. Each has VARS and 2 parents."""
    lines = [f'JOB n{n} node.sub\nVARS n{n} item="{n}"' for n in range(nodes)]
    lines += (f"PARENT n{n - WIDTH} n{n - WIDTH ^ 1} CHILD n{n}" for n in range(WIDTH, nodes))
    (work / "large.dag").write_text("\n".join(lines))
    began = time.monotonic()
    run("condor_submit_dag", "large.dag")
    checked = time.monotonic() - began
    return checked, seconds_until(work / "large.dag.nodes.log", "DAG Node", began)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--chain", type=int, default=100)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--peer", type=Path)
    options = parser.parse_args()
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with pool(KUNTUR.resolve()) as (work, run):
        seconds = chain(work, run, options.chain)
        print(f"A chain of {options.chain} nodes: {seconds:.1f} s")
        checked, started = large(work, run, options.nodes)
        print(f"{options.nodes} nodes: checked in {checked:.1f} s, one queued at {started:.1f} s")
    if options.peer:
        with pool(options.peer.resolve()) as (work, run):
            theirs = chain(work, run, PEER_CHAIN)
        ratio = (theirs / PEER_CHAIN) / (seconds / options.chain)
        print(
            f"HTCondor, a chain of {PEER_CHAIN}: {theirs:.1f} s, {ratio:.0f} times as long a node"
        )


if __name__ == "__main__":
    main()
