"""A module's pool, lent to one test after another, since a start costs more than most tests."""

import shutil
from contextlib import contextmanager

from live_pool import soon


@contextmanager
def lent(pool):
    """The next test finds no job, claim, file or setting of this one. History and logs stay."""
    try:
        yield pool
    finally:
        soon(lambda: _is_emptied(pool))
        if pool.read("local.conf"):
            pool.reconfig("")
        for path in pool.work.iterdir():
            if path.name != "local.conf":
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _is_emptied(pool):
    queue = pool.attempt("condor_q -af ClusterId")  # The test may just have killed a daemon.
    if queue.stdout:
        pool.attempt("condor_rm -all")
    if queue.stdout or queue.returncode:
        return False
    states = set(pool.attempt("condor_status -af State").stdout.split())
    if "Claimed" in states:  # Those of parallel jobs are kept for the next.
        pool.attempt("condor_vacate")
    return states == {"Unclaimed"}
