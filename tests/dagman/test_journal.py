"""What a manager leaves for the next one, and for a later submission."""

import os
from pathlib import Path

import pytest
from dag_desk import plan_of

from condorfiles.errors import FileError
from dagman import rescue
from dagman.journal import Journal, read_journal
from dagman.progress import DagStatus, Progress, Stage
from dagman.recovery import open_workflow

# As format 1 has it. Every later release must go on from this.
FORMAT_1 = """\
{"format": 1, "manager": "s#1.0#5", "rescue": ""}
{"node": "a", "stage": "DONE", "retry": 0, "pre_return": -1, "job_return": 0, \
"clusters": [[2, 1]], "submission": "", "reason": ""}
{"node": "b", "stage": "QUEUED", "retry": 1, "pre_return": 0, "job_return": 0, \
"clusters": [[4, 1]], "submission": "f00d", "reason": ""}
"""
CHAIN = "JOB a x\nJOB b x\nJOB c x\nPARENT a CHILD b\nPARENT b CHILD c"
ENDED = """\
005 (004.000.000) 2026-01-02 03:04:05 Job terminated.
\t(1) Normal termination (return value 0)
...
"""


def stages(workflow):
    return [each.stage.name for each in workflow.progress.values()]


def test_the_same_job_goes_on_and_drops_a_torn_line(tmp_path):
    plan = plan_of(tmp_path, CHAIN)
    (tmp_path / "w.dag.journal").write_text(FORMAT_1 + '{"node": "b", "sta')
    journal = Journal(plan.paths.journal)
    assert stages(open_workflow(plan, journal, "s#1.0#5")) == ["DONE", "QUEUED", "UNREADY"]
    assert journal.past.nodes["b"] == Progress(Stage.QUEUED, 1, 0, 0, {4: 1}, "f00d")
    journal.note_end(0)
    journal.store()
    assert read_journal(plan.paths.journal).exit_code == 0


def test_another_job_first_writes_the_rescue_file_that_is_missing(tmp_path):
    plan = plan_of(tmp_path, CHAIN)
    (tmp_path / "w.dag.journal").write_text(FORMAT_1)
    (tmp_path / "w.dag.nodes.log").write_text(ENDED)
    workflow = open_workflow(plan, Journal(plan.paths.journal), "s#9.0#6")
    assert stages(workflow) == ["DONE", "DONE", "READY"]
    assert (tmp_path / "w.dag.rescue001").read_text().endswith("\nDONE a\nDONE b\n")


def test_an_aborted_dag_stays_aborted(tmp_path):
    plan = plan_of(tmp_path, CHAIN + "\nJOB d x")
    stop = '{"stop": "ABORTED", "exit_code": 9, "reason": "why"}\n'
    (tmp_path / "w.dag.journal").write_text(FORMAT_1 + stop)
    workflow = open_workflow(plan, Journal(plan.paths.journal), "s#1.0#5")
    assert (workflow.status, workflow.unwanted) == (DagStatus.ABORTED, {4})
    assert workflow.next_to_submit() is None


@pytest.mark.parametrize(
    ("text", "message"),
    [(FORMAT_1 + "\0\0\n", "journal:4: this line is damaged"), ('{"format": 2}\n', "newer Kuntur")],
)
def test_a_journal_that_cannot_be_read_is_left_alone(tmp_path, text, message):
    (path := tmp_path / "journal").write_text(text)
    with pytest.raises(FileError, match=message):
        Journal(str(path))
    assert path.read_text() == text


def test_htcondors_rescue_file_is_understood(tmp_path):
    plan, warnings = plan_of(tmp_path, CHAIN + "\nRETRY b 5"), []
    (tmp_path / "w.dag.rescue002").write_text("# note\n\nDONE a\nRETRY b 1\nDONE gone\n")
    (tmp_path / "w.dag.rescue003.old").touch()
    rescue.apply(plan.rescue_file(), plan.dag, warnings.append)
    assert [(n.is_done, n.retries) for n in plan.dag.nodes.values()] == [(1, 0), (0, 1), (0, 0)]
    assert warnings == ["w.dag.rescue002:5: the DAG no longer has a node 'gone'."]
    assert plan_of(tmp_path, CHAIN, "DAGMAN_AUTO_RESCUE = false").rescue_file() is None


def test_the_highest_rescue_number_is_written_over(tmp_path):
    plan = plan_of(tmp_path, CHAIN, "DAGMAN_MAX_RESCUE_NUM = 2")
    for name in "abc":
        path = rescue.write(plan.paths, plan.settings.most_rescues, [name], {"x": "1\nDONE x"})
    assert rescue.numbers(plan.paths) == [1, 2]
    assert [line for line in Path(path).read_text().splitlines() if line[0] != "#"] == ["DONE c"]


def test_a_rescue_file_reads_back_whatever_the_names_and_reasons(tmp_path):
    plan = plan_of(tmp_path, "JOB a\\ x\nJOB #b x\nJOB c x")
    path = rescue.write(plan.paths, 1, ["a\\", "#b"], {"c": "its script said \0\x1b[2J\\"})
    rescue.apply(path, plan.dag, pytest.fail)
    assert [node.is_done for node in plan.dag.nodes.values()] == [True, True, False]


def test_a_late_rescue_file_is_on_disk_before_the_journal_is_emptied(tmp_path, monkeypatch):
    plan, journal, synced = plan_of(tmp_path, CHAIN), tmp_path / "w.dag.journal", []
    journal.write_text(FORMAT_1)

    def fsync(descriptor):
        synced.append((os.readlink(f"/proc/self/fd/{descriptor}"), journal.read_text() == FORMAT_1))

    monkeypatch.setattr(os, "fsync", fsync)
    open_workflow(plan, Journal(str(journal)), "s#9.0#6")
    assert synced[1:] == [
        (str(tmp_path), True),
        (plan.paths.nodes_log, False),
        (str(tmp_path), False),
    ]
