"""Whatever is killed, and whenever, each node runs once."""

import json
import os
import random
import signal
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import pytest
from lent_pool import lent
from live_pool import soon
from small_disk import small_disk


@pytest.fixture
def pool(module_pool):
    with lent(module_pool):
        yield module_pool


def ladder(pool, rungs):
    pool.describe("n", "echo $1 >> $WORK/ran", "arguments = $(JOB)")
    names = [[f"n{rung}{side}" for side in "abc"] for rung in range(rungs)]
    lines = [f"JOB {name} n.sub" for rung in names for name in rung]
    lines += (f"PARENT {' '.join(a)} CHILD {' '.join(b)}" for a, b in pairwise(names))
    pool.write("w.dag", "\n".join([*lines, "SCRIPT POST ALL_NODES /bin/true"]))
    return Counter(name for rung in names for name in rung)


def test_managers_and_schedds_are_killed_at_random(pool):
    nodes, dice, kills = ladder(pool, 30), random.Random(1), 0
    dag = pool.submit_dag("w.dag")
    while (goal := len(pool.lines("ran")) + dice.randint(1, 9)) < len(nodes):
        soon(lambda goal=goal: len(pool.lines("ran")) >= goal)
        if pid := pool.pid("schedd" if kills % 5 == 4 else "dagman"):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                kills += 1
    dag.succeeds()
    assert kills > 1
    assert Counter(pool.lines("ran")) == nodes
    jobs = pool.ads("condor_history", f"DAGManJobId == {dag.cluster}")
    assert Counter(job["DAGNodeName"] for job in jobs) == nodes


def test_a_submission_without_an_answer_is_neither_lost_nor_doubled(pool):
    """The journal is made to say that both were under way. One had arrived, and one had not."""
    pool.describe("n", "echo $1 >> $WORK/ran; wait_for go", "arguments = $(JOB)")
    pool.write("w.dag", "JOB a n.sub")
    dag = pool.submit_dag("w.dag")
    soon(lambda: pool.lines("ran"))
    pool.run(f"condor_hold {dag}")
    soon(lambda: not pool.pid("dagman"))
    head, intent, *_ = pool.lines("w.dag.journal")
    unused = dag.cluster + 99
    lost = json.loads(intent) | {"node": "b", "clusters": [[unused, 1]], "submission": "lost"}
    pool.write("w.dag.journal", f"{head}\n{intent}\n{json.dumps(lost)}\n")
    pool.write("w.dag.nodes.log")
    pool.write("w.dag", "JOB a n.sub\nJOB b n.sub")
    pool.run(f"condor_release {dag}")
    soon(lambda: len(pool.lines("ran")) == 2)
    pool.write("go")
    dag.succeeds()
    assert pool.lines("ran") == ["a", "b"]


def test_a_dag_goes_on_after_its_pool_was_stopped(pool):
    pool.describe("n", "echo $1 >> $WORK/ran", "arguments = $(JOB)")
    pool.script("pre", "echo pre >> $WORK/ran; wait_for go")
    pool.write("w.dag", "JOB a n.sub\nJOB b n.sub\nSCRIPT PRE b pre\nPARENT a CHILD b")
    dag = pool.submit_dag("w.dag")
    soon(lambda: pool.lines("ran") == ["a", "pre"])
    pool.stop()
    pool.write("go")
    pool.start()
    dag.succeeds()
    assert pool.lines("ran") == ["a", "pre", "pre", "b"]


def test_a_full_disk_holds_the_manager_and_doubles_nothing(pool):
    with small_disk(pool.work / "disk", mib=1) as disk:
        pool.describe("n", "echo $1 >> $WORK/ran; wait_for go", "arguments = $(n)")
        names = [letter * 4096 for letter in "ab"]  # Each line of the journal needs a new page.
        jobs = "".join(f'JOB {name} n.sub\nVARS {name} n="{name[0]}"\n' for name in names)
        pool.write("disk/w.dag", jobs + "PARENT {} CHILD {}".format(*names))
        dag = pool.submit_dag("disk/w.dag")
        soon(lambda: pool.lines("ran"))
        pool.run(f"condor_hold {dag}")
        soon(lambda: not pool.pid("dagman"))
        pool.write("go")
        soon(lambda: not pool.queue(f"DAGManJobId == {dag.cluster}"))
        disk.fill()
        pool.run(f"condor_release {dag}")
        soon(lambda: "w.dag.journal: No space left" in str(dag.ad().get("HoldReason")))
        disk.empty()
        pool.run(f"condor_release {dag}")
        dag.succeeds()
    assert pool.lines("ran") == ["a", "b"]
