"""What happens to each node, with no pool and a fake clock."""

import pytest
from dag_desk import DagDesk

from dagman.progress import DagStatus, Stop

THREE = "JOB a x\nJOB b x\nJOB c x\n"


def test_a_failure_dooms_its_descendants_and_spares_the_rest(tmp_path):
    desk = DagDesk(tmp_path, THREE + "JOB d x\nPARENT a CHILD b\nPARENT b CHILD d")
    assert desk.submit() == ["a", "c"]
    desk.exit("a", 3)
    assert desk.flow.exit_code() is None
    desk.exit("c")
    assert desk.stages() == {"a": "FAILED", "b": "FUTILE", "c": "DONE", "d": "FUTILE"}
    assert desk.flow.failures == {"a": "job 1.0 ended with exit code 3"}
    assert desk.flow.exit_code() == 1


def test_done_and_noop_nodes_submit_nothing(tmp_path):
    desk = DagDesk(
        tmp_path, "JOB a x DONE\nJOB b x NOOP\nJOB c x\nPARENT a CHILD b\nPARENT b CHILD c"
    )
    assert desk.submit() == ["c"]


def test_priority_orders_the_nodes_and_a_full_category_holds_up_only_its_own(tmp_path):
    text = "JOB d x\nCATEGORY b io\nCATEGORY c io\nMAXJOBS io 1\n"
    text += "PRIORITY c 2\nPRIORITY b 1\nPRIORITY a -1"
    desk = DagDesk(tmp_path, THREE + text)
    assert desk.submit() == ["c", "d", "a"]
    desk.exit("c")
    assert desk.submit() == ["b"]


def test_maxjobs_counts_nodes(tmp_path):
    desk = DagDesk(tmp_path, THREE, max_jobs=2)
    assert desk.submit(jobs=2) == ["a", "b"]
    desk.exit("a")
    assert desk.submit() == []
    desk.exit("a", proc=1)
    assert desk.submit() == ["c"]


def test_maxidle_counts_idle_and_held_jobs(tmp_path):
    desk = DagDesk(tmp_path, THREE, max_idle=1)
    assert desk.submit() == ["a"]
    desk.event("a", "EXECUTE")
    assert desk.submit() == ["b"]
    desk.event("b", "JOB_HELD")
    assert desk.submit() == []
    desk.event("b", "JOB_RELEASED")
    desk.event("b", "EXECUTE")
    assert desk.submit() == ["c"]


@pytest.mark.parametrize(("code", "tries"), [(1, 3), (7, 1)])
def test_a_retry_runs_the_pre_script_again_unless_the_exit_forbids_it(tmp_path, code, tries):
    desk, count = DagDesk(tmp_path, "JOB a x\nSCRIPT PRE a p\nRETRY a 2 UNLESS-EXIT 7"), 0
    while desk.scripts() == ["PRE a"]:
        desk.script_ends("PRE a")
        count += len(desk.submit())
        desk.exit("a", code)
    assert (count, desk.flow.exit_code()) == (tries, 1)


@pytest.mark.parametrize(
    ("pre", "settings", "post", "stage"),
    [
        (5, "", [], "DONE"),
        (1, "", [], "FAILED"),
        (1, "DAGMAN_ALWAYS_RUN_POST = true", ["POST a"], "POST"),
    ],
)
def test_a_pre_script_skips_or_fails_its_node(tmp_path, pre, settings, post, stage):
    desk = DagDesk(tmp_path, "JOB a x\nSCRIPT PRE a p\nSCRIPT POST a q\nPRE_SKIP a 5", settings)
    desk.scripts()
    desk.script_ends("PRE a", pre)
    assert (desk.submit(), desk.scripts(), desk.stages()["a"]) == ([], post, stage)
    assert desk.progress("a").job_return == (-1004 if post else 0)


def test_scripts_are_throttled_and_may_ask_for_a_later_turn(tmp_path):
    desk = DagDesk(tmp_path, THREE + "SCRIPT DEFER 4 60 PRE ALL_NODES p", max_pre=2)
    assert desk.scripts() == ["PRE a", "PRE b"]
    desk.script_ends("PRE a", 4)
    desk.script_ends("PRE b")
    desk.now = 59
    assert desk.scripts() == ["PRE c"]
    desk.now = 60
    assert desk.scripts() == ["PRE a"]


def test_one_failed_job_fails_its_node_and_removes_the_others(tmp_path):
    desk = DagDesk(tmp_path, "JOB a x")
    desk.submit(jobs=3)
    desk.exit("a")
    desk.event("a", "JOB_TERMINATED", 1, TerminatedNormally=False, TerminatedBySignal=9)
    assert (desk.flow.unwanted, desk.stages()) == ({1}, {"a": "QUEUED"})
    desk.event("a", "JOB_ABORTED", 2)
    assert (desk.progress("a").job_return, desk.flow.exit_code()) == (-9, 1)


@pytest.mark.parametrize(
    ("rule", "result", "code"), [("3", 3, 3), ("3 RETURN 9", 3, 9), ("0 RETURN 0", 0, 0)]
)
def test_an_abort_beats_retries_and_removes_the_other_nodes(tmp_path, rule, result, code):
    desk = DagDesk(tmp_path, THREE + f"PARENT a CHILD c\nRETRY a 5\nABORT-DAG-ON a {rule}")
    desk.submit()
    desk.exit("a", result)
    assert (desk.submit(), desk.flow.unwanted, desk.flow.exit_code()) == ([], {2}, None)
    desk.event("b", "JOB_ABORTED")
    assert (desk.flow.exit_code(), desk.flow.status) == (code, DagStatus.ABORTED)
    assert "b" not in desk.flow.failures


def test_with_a_post_script_the_jobs_exit_aborts_nothing(tmp_path):
    desk = DagDesk(tmp_path, "JOB a x\nSCRIPT POST a q\nABORT-DAG-ON a 3")
    desk.submit()
    desk.exit("a", 3)
    desk.scripts()
    desk.script_ends("POST a")
    assert (desk.flow.exit_code(), desk.flow.stop) == (0, None)


@pytest.mark.parametrize(("node", "final", "code"), [(1, 0, 0), (0, 1, 1), (0, 0, 0)])
def test_the_final_node_runs_last_and_decides(tmp_path, node, final, code):
    desk = DagDesk(tmp_path, "FINAL f x\nJOB a x")
    assert desk.submit() == ["a"]
    desk.exit("a", node)
    assert (desk.flow.exit_code(), desk.submit()) == (None, ["f"])
    desk.exit("f", final)
    assert desk.flow.exit_code() == code


def test_a_job_that_finishes_during_a_removal_counts(tmp_path):
    desk = DagDesk(tmp_path, THREE + "PARENT a CHILD c")
    desk.submit()
    desk.flow.give_up(Stop(DagStatus.REMOVED, 2, "it was removed"))
    desk.exit("a")
    desk.event("b", "JOB_ABORTED")
    assert (desk.submit(), desk.stages()) == ([], {"a": "DONE", "b": "UNREADY", "c": "UNREADY"})


def test_a_halted_dag_finishes_what_runs_and_ends(tmp_path):
    desk = DagDesk(tmp_path, "JOB a x\nJOB b x\nPARENT a CHILD b")
    desk.submit()
    desk.flow.is_halted = True
    assert desk.flow.exit_code() is None
    desk.exit("a")
    assert (desk.submit(), desk.flow.exit_code(), desk.flow.status) == ([], 1, DagStatus.HALTED)


def test_a_refused_node_is_tried_after_longer_and_longer_pauses(tmp_path):
    desk, times = DagDesk(tmp_path, "JOB a x", "DAGMAN_MAX_SUBMIT_ATTEMPTS = 4"), []
    for desk.now in range(20):
        desk.scripts()
        if node := desk.flow.next_to_submit():
            times.append(desk.now)
            desk.flow.on_made(node, {1: 1}, "id")
            desk.flow.on_not_queued(node, "too many jobs", desk.now)
    assert times == [0, 1, 3, 7]
    assert desk.flow.failures == {"a": "it could not be submitted: too many jobs"}


def test_hold_scripts_are_throttled_and_decide_nothing(tmp_path):
    desk = DagDesk(tmp_path, THREE + "SCRIPT HOLD ALL_NODES h", "DAGMAN_MAX_HOLD_SCRIPTS = 1")
    desk.submit()
    desk.event("a", "JOB_HELD")
    desk.event("b", "JOB_HELD")
    assert desk.scripts() == ["HOLD a"]
    desk.script_ends("HOLD a", 1)
    assert (desk.scripts(), desk.stages()["a"]) == (["HOLD b"], "QUEUED")


def test_a_pre_script_that_aborts_with_0_leaves_its_node_undone(tmp_path):
    desk = DagDesk(tmp_path, "JOB a x\nSCRIPT PRE a p\nABORT-DAG-ON a 0 RETURN 1")
    desk.scripts()
    desk.script_ends("PRE a")
    assert (desk.submit(), desk.flow.exit_code(), desk.stages()) == ([], 1, {"a": "UNREADY"})


def test_a_late_sweep_that_is_removed_between_two_jobs_has_failed(tmp_path):
    desk = DagDesk(tmp_path, "JOB a x\nJOB b x", max_idle=2)
    assert desk.submit(jobs=5, is_late=True) == ["a", "b"]
    desk.exit("a")
    desk.event("a", "CLUSTER_REMOVE", -1, NextProcId=1)
    assert desk.flow.failures == {"a": "cluster 1 was removed with 4 of its jobs not yet made"}


def test_a_late_sweeps_last_result_may_follow_the_end_of_its_cluster(tmp_path):
    desk = DagDesk(tmp_path, "JOB a x")
    desk.submit(jobs=2, is_late=True)
    desk.exit("a")
    desk.event("a", "CLUSTER_REMOVE", -1, NextProcId=2)
    desk.exit("a", 3, proc=1)
    assert desk.flow.failures == {"a": "job 1.1 ended with exit code 3"}


def test_a_failed_sub_dag_says_where_its_story_is(tmp_path):
    desk = DagDesk(tmp_path, "SUBDAG EXTERNAL s in.dag")
    desk.submit()
    desk.exit("s", 1)
    assert desk.flow.failures["s"].endswith("exit code 1 (see in.dag.dagman.out)")


@pytest.mark.parametrize("knob", ["DAGMAN_MAX_JOBS_SUBMITTED", "DAGMAN_MAX_JOBS_IDLE"])
def test_the_config_limits_the_nodes_in_the_queue(tmp_path, knob):
    desk = DagDesk(tmp_path, THREE, f"{knob} = 2")
    assert desk.submit() == ["a", "b"]
    desk.exit("a")
    assert desk.submit() == ["c"]


@pytest.mark.parametrize(
    ("knob", "when"), [("DAGMAN_MAX_PRE_SCRIPTS", "PRE"), ("DAGMAN_MAX_POST_SCRIPTS", "POST")]
)
def test_the_config_limits_the_scripts_that_run_at_once(tmp_path, knob, when):
    desk = DagDesk(tmp_path, f"{THREE}SCRIPT {when} ALL_NODES p", f"{knob} = 2")
    for name in desk.submit():
        desk.exit(name)
    assert desk.scripts() == [f"{when} a", f"{when} b"]
    desk.script_ends(f"{when} a")
    assert desk.scripts() == [f"{when} c"]
