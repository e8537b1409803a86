"""condor_watch_q on a live pool, with a pipe and with a pseudo-terminal."""

import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios
from collections import Counter
from contextlib import contextmanager, suppress

import pytest
from live_pool import soon
from pool_harness import HELD

from kuntur.watch import view
from kuntur.watch.exits import Exit
from kuntur.watch.progress import Progress, Stage

HOSTILE = "a\x1b]0;title\x07\x1b[2J[bold]\u202e"


@pytest.fixture(scope="module")
def pool(module_pool):
    return module_pool


class Watcher:
    def __init__(self, process, descriptor):
        self.process, self._descriptor, self._data = process, descriptor, b""
        os.set_blocking(descriptor, False)

    def output(self):
        with suppress(OSError):  # Nothing more yet, or the terminal has been closed.
            while chunk := os.read(self._descriptor, 65536):
                self._data += chunk
        return self._data.decode(errors="replace")

    def screen(self):
        """What a terminal shows, for one that knows only colours, cursor up and clear below."""
        lines = []
        *frames, last = re.split(r"\r\x1b\[(\d+)A\x1b\[J", self.output())
        for frame, up in zip(frames[::2], frames[1::2], strict=True):
            lines = (lines + frame.split("\r\n")[:-1])[: -int(up)]
        return [re.sub(r"\x1b\[[0-9;]*m", "", line) for line in lines + last.split("\r\n")[:-1]]

    def shows(self, text):
        return soon(self.screen, lambda lines: text in "\n".join(lines))


@contextmanager
def on_terminal(pool, *arguments, rows=24, columns=80):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
    environment = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES", "NO_COLOR")}
    command = [pool.driver, "run", pool.dir, "condor_watch_q", *map(str, arguments)]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, env=environment | {"TERM": "xterm"}, **streams) as process:
        os.close(theirs)
        try:
            yield Watcher(process, ours)
        finally:
            process.kill()
            os.close(ours)


def last_row(output):
    lines = output.splitlines()
    at = max(n for n, line in enumerate(lines) if "JOB_IDS" in line)
    return dict(zip(lines[at].split(), lines[at + 1].split(), strict=False))


def test_a_terminal_is_redrawn_in_place_across_a_restart_and_with_no_log(pool):
    jobs = pool.submit_many(3, "wait_for redrawn", "log =\nbatch_name = redrawn\nhold = true")
    with on_terminal(pool, "-batches", "redrawn", "-exit", "all,done,7") as watcher:
        watcher.shows("Total: 3 jobs; 3 held")
        pool.run("condor_off -daemon schedd")
        assert "3 held" in "".join(watcher.shows("No news, still trying"))
        pool.run("condor_on -daemon schedd")
        pool.run(f"condor_release {jobs[0].cluster}")
        watcher.shows("3 running")
        pool.write("redrawn")
        lines = watcher.shows("Exiting with status 7")
        assert watcher.process.wait() == 7
        assert "\x1b[32m" in watcher.output()
    assert len(lines) == 7 and max(map(len, lines)) < 80
    assert re.fullmatch(rf"redrawn +3 +- +- +3 +{jobs[0]}-2 +\[#+\]", lines[1])


def test_names_cannot_steer_the_terminal_and_a_frame_fits_it(pool):
    jobs = pool.submit_many(9, "true", f"batch_name = $(Process){HOSTILE}{'w' * 99}\nhold = true")
    with on_terminal(pool, "-clusters", jobs[0].cluster, rows=10, columns=70) as watcher:
        lines = watcher.shows("Updated at")
        watcher.process.send_signal(signal.SIGINT)
        assert watcher.process.wait() == 0
    assert len(lines) < 10 and max(map(len, lines)) < 70
    assert all(line.isprintable() for line in lines)
    assert lines[1].startswith("0a\\") and "... and 6 more" in lines
    assert "Total: 9 jobs; 9 held" in lines


def test_done_failed_and_removed_jobs_are_told_apart_in_the_queue_and_in_a_log(pool):
    commands = "arguments = $(Process)\nhold = true\nlog = $(Cluster).log\nbatch_name = mixed"
    jobs = pool.submit_many(4, "[ $1 != 1 ]", commands)
    cluster = jobs[0].cluster
    pool.run(f"condor_rm {jobs[0]}")
    pool.run(f"condor_release {cluster}")
    expected = {"DONE": "2", "FAILED": "1", "REMOVED": "1", "TOTAL": "4"}
    log = f"-files {cluster}.log"
    for choice, name in [
        (f"-clusters {cluster}", "mixed"),
        (f"-clusters {cluster} -groupby cluster", str(cluster)),
        (f"{log} -groupby log", f"{cluster}.log"),
        (f"{log} -clusters {cluster} -groupby log", f"{cluster}.log"),
    ]:
        output = pool.run(f"condor_watch_q {choice} -exit all,done,9 -exit none,active")
        row = last_row(output)
        assert expected.items() <= row.items() and next(iter(row.values())) == name
        assert "\x1b" not in output and "Total: 4 jobs; 2 done, 1 failed, 1 removed" in output


def test_a_batch_is_told_from_the_others_of_its_cluster(pool):
    jobs = pool.submit_many(
        4, "true", "hold = true\nhalf = $(Process) / 2\nbatch_name = h$INT(half)"
    )
    watch = "condor_watch_q -batches h0 -exit any,done,9 -exit any,removed,9 -exit any,held"
    assert "Total: 2 jobs; 2 held" in pool.run(watch)
    pool.run(f"condor_rm {jobs[2]} {jobs[3]}")
    jobs[3].leaves_queue()
    assert "Total: 2 jobs; 2 held" in pool.run(watch)


def test_a_dag_is_one_row_of_nodes_that_outlives_its_manager(pool):
    pool.describe("good", "wait_for dag-may-go")
    pool.describe("bad", "exit 1")
    nodes = "JOB a good.sub\nJOB b bad.sub\nJOB c good.sub\nPARENT a CHILD b\nPARENT b CHILD c\n"
    pool.write("w.dag", nodes)
    manager = pool.submit_dag("w.dag")
    with on_terminal(pool, "-clusters", manager.cluster, "-exit", "none,active") as watcher:
        watcher.shows("Total: 3 jobs; 1 running, 2 later")
        pool.write("dag-may-go")
        lines = watcher.shows("Exiting")
    assert lines[1].startswith(f"w.dag+{manager.cluster} ")
    assert "Total: 3 jobs; 1 done, 1 failed, 1 removed" in lines
    [node] = pool.ads("condor_history", 'DAGNodeName == "b"')
    one_node = f"condor_watch_q -clusters {node['ClusterId']} -exit any,failed,3"
    assert pool.attempt(one_node).returncode == 3


def test_a_sweeps_unmade_jobs_are_later_and_go_with_it(pool):
    commands = "requirements = false\nmax_idle = 2\nbatch_name = late"
    pool.describe("late", "true", commands, 50)
    pool.run("condor_submit late.sub")
    with on_terminal(pool, "-batches", "late", "-exit", "none,active") as watcher:
        watcher.shows("Total: 50 jobs; 2 idle, 48 later")
        pool.run(f"""condor_rm {pool.queue('JobBatchName == "late"')[0]["ClusterId"]}""")
        assert "Total: 50 jobs; 50 removed" in watcher.shows("Exiting")


def test_by_default_it_follows_ones_own_jobs_and_each_part_can_be_left_out(pool):
    pool.submit("true", "hold = true\nbatch_name = own").reaches(HELD)
    assert "\nown " in pool.run("condor_watch_q -exit any,held")
    bare = "-no-table -no-progress -no-updated-at -summary-type percentages"
    output = pool.run(f"condor_watch_q -batches own {bare} -exit any,held")
    assert output == "Total: 1 job; 100.0% held\nExiting with status 0: any held.\n"
    assert pool.run("condor_watch_q -users nobody-at-all") == "No jobs found.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-debug", "does not support -debug"),
        ("-exit all,finished", "-exit can't read 'all,finished'"),
        ("-exit any,held,256", "a status up to 255"),
        ("-groupby owner", "one of batch, cluster, log"),
        ("-clusters 1.0", "a cluster's id"),
        ("-files absent.log", "no event log at .*absent.log"),
        ("-files ../test.conf", "test.conf has no job events"),
        ("12", "belongs to no option"),
    ],
)
def test_a_bad_command_line_is_explained(pool, arguments, message):
    assert re.search(message, pool.refuses(f"condor_watch_q {arguments}"))


def test_a_bar_keeps_its_width_and_shows_one_held_job_among_thousands():
    counts = Counter({Stage.DONE: 5000, Stage.HELD: 1, Stage.IDLE: 5000})
    assert re.fullmatch(r"\[#{4,5}!!?-{4,5}\]", drawn := view.bar(counts, 11).plain)
    assert len(drawn) == 13


def test_a_dag_that_is_wrapping_up_is_not_done():
    wrapping_up = Progress("", "dag", Counter({Stage.DONE: 3}), "", "", is_active=True)
    assert not Exit.parse("all,done").is_met([wrapping_up])
    assert Exit.parse("all,done").is_met([wrapping_up._replace(is_active=False)])
