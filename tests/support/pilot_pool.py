"""A pool without machines, whose gridmanager hurries, and what tests ask about its blocks."""

import sqlite3
from contextlib import closing

import psutil
from live_pool import soon
from pool_harness import until

NO_MACHINES = """
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD
NETWORK_INTERFACE = 127.0.0.1
PILOT_INTERVAL = 0.3
PILOT_POLL_INTERVAL = 0.5
"""


def add_site(pool, options, settings=""):
    """Its workers probe no runtimes, and work in the pool's folder, where tests can count them."""
    file = pool.write("worker.conf", f"DOCKER =\nSINGULARITY =\n{settings}\n")
    scratch = pool.mkdir("scratch")
    return pool.run(f"kuntur pilots add {options} --settings {file} --scratch {scratch}")


def blocks(pool):
    """The rows of `kuntur pilots list`, by their headings."""
    for part in pool.run("kuntur pilots list").split("\n\n"):
        if part.startswith("BLOCK"):
            headings, *rows = (line.split(None, 6) for line in part.splitlines())
            return [dict(zip(headings, row, strict=False)) for row in rows]
    return []


def await_states(pool, *states):
    return until(lambda: blocks(pool), lambda rows: [row["STATE"] for row in rows] == list(states))


def workers_processes(pool):
    found = []
    for process in psutil.process_iter(["environ"]):
        config = (process.info["environ"] or {}).get("CONDOR_CONFIG", "")
        if config.startswith(f"{pool.work}/scratch/"):
            found.append(process)
    return found


def await_no_trace(pool):
    until(lambda: not workers_processes(pool))
    soon(lambda: not list((pool.work / "scratch").iterdir()))


def registered(pool):
    """Kind and revocation of each credential in the registry."""
    with closing(
        sqlite3.connect(f"file:{pool.dir}/private/registry.sqlite?mode=ro", uri=True)
    ) as db:
        return sorted(db.execute("SELECT kind, revoked FROM credentials"))
