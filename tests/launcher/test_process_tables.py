"""Finding a job's processes in /proc."""

import os
import signal
import subprocess

import pytest

from launcher import memory


@pytest.mark.parametrize("lists_children", sorted({False, memory._LISTS_CHILDREN}))
def test_a_table_has_each_generation_below_a_process(monkeypatch, lists_children):
    monkeypatch.setattr(memory, "_LISTS_CHILDREN", lists_children)
    script = "sh -c 'sleep 600 & echo $$ $!; wait' & wait"
    options = {"stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(["sh", "-c", script], **options) as root:
        try:
            generations = list(map(int, root.stdout.readline().split()))
            assert memory.table_below([root.pid]).below(root.pid) == generations
        finally:
            os.killpg(root.pid, signal.SIGKILL)
