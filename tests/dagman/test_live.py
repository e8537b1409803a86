"""Workflows on a real pool. Each test has a folder of its own there."""

import os
import re
import signal
import subprocess
from copy import copy
from textwrap import dedent

import pytest
from live_pool import soon
from pool_harness import HELD, REMOVED, Job

from classad import parseAds


class Folder:
    def __init__(self, pool, name):
        self.pool, self.name, self.path = pool, name, pool.mkdir(name)

    def write(self, name, text=""):
        return self.pool.write(f"{self.name}/{name}", dedent(text).lstrip("\n"))

    def node(self, name, script, commands="arguments = $(JOB)", queue=""):
        """In the script, `note` adds to the folder's story, and `gate` waits for its file."""
        return self.pool.describe(f"{self.name}/{name}", self._helpers() + script, commands, queue)

    def script(self, name, body):
        self.pool.script(f"{self.name}/{name}", self._helpers() + body)

    def attempt(self, command):
        inside = copy(self.pool)
        inside.work = self.path
        return inside.attempt(command)

    def submit(self, text=None, options=""):
        if text is not None:
            self.write("w.dag", text)
        done = self.attempt(f"condor_submit_dag {options} w.dag")
        assert done.returncode == 0, done.stderr
        return Job(self.pool, re.search(r"to cluster (\d+)", done.stdout)[1] + ".0")

    def lines(self, name="story"):
        return self.pool.lines(f"{self.name}/{name}")

    def _helpers(self):
        return (
            f'note() {{ echo "$@" >> {self.path}/story; }}; gate() {{ wait_for {self.name}/$1; }}\n'
        )


@pytest.fixture
def here(module_pool, request):
    return Folder(module_pool, re.sub(r"\W", "_", request.node.name))


def nodes_of(dag):
    return dag.pool.queue(f"DAGManJobId == {dag.cluster}")


def test_nodes_get_their_folder_variables_and_marks(here):
    here.node(
        "d/n", "note $*", "x = file\ny = file\narguments = $(JOB) $(x) $(y) $(DAG_PARENT_NAMES)"
    )
    here.script("d/post", 'note "$@" $(basename $PWD) $GIVEN $MORE')
    dag = here.submit(
        f"""
        JOB a$(x) n.sub DIR d
        JOB b {{
            executable = {here.path}/d/n.sh
            arguments = inline $(z)
            getenv = true
        }}
        VARS a$(x) x="early" +Tag="7"
        VARS a$(x) APPEND y="late"
        VARS b z="$(JOB)"
        PRIORITY a$(x) 5
        SCRIPT POST a$(x) post $Return $PRE_SCRIPT_RETURN x$JOB ;
        PARENT b CHILD a$(x)
        ENV SET GIVEN=one
        SET_JOB_ATTR Project = "p"
        """,
        "-Priority 2 -batch-name 'my $(x)' -insert_env MORE=two -append 'accounting_group = g'",
    )
    assert dag.succeeds()["Project"] == "p"
    assert here.lines() == ["inline b", "a$(x) file late b", "0 -1 x$JOB ; d one two"]
    a, b = here.pool.ads("condor_history", f"DAGManJobId == {dag.cluster}")
    assert (a["JobPrio"], b["JobPrio"], a["Tag"], a["AcctGroup"]) == (7, 2, 7, "g")
    assert (a["JobBatchName"], a["JobBatchId"]) == ("my $(x)", dag.id)
    assert "OMP_NUM_THREADS" not in b["Environment"]
    assert "    DAG Node: b" in here.lines("w.dag.nodes.log")


def test_a_node_may_be_a_sweep_even_one_that_is_made_late(here):
    here.node("all", "note all", queue="3")
    here.node("late", "note late", "max_idle = 1", queue="3")
    here.node("bad", "[ $1 = 1 ] && exit 4; gate never", "arguments = $(Process)", queue="2")
    dag = here.submit(
        "JOB a all.sub\nJOB b late.sub\nJOB c bad.sub\nPARENT a CHILD b\nPARENT b CHILD c"
    )
    assert dag.leaves_queue()["ExitCode"] == 1
    assert (here.lines(), nodes_of(dag)) == (["all"] * 3 + ["late"] * 3, [])
    assert re.search(
        r"# c failed: job \d+\.1 ended with exit code 4", here.lines("w.dag.rescue001")[2]
    )


def test_a_bad_description_or_script_fails_only_its_node(here):
    here.node("good", "note $1")
    here.write("bad.sub", "executable = /bin/true\nrequest_cpus = (\nqueue")
    here.script("moan", "echo no such sample >&2; exit 2")
    here.pool.write(f"{here.name}/bare", "true", 0o755)
    text = "JOB a bad.sub\nJOB b good.sub\nJOB c good.sub\nJOB d good.sub\n"
    here.write("w.dag", text + "SCRIPT PRE c moan\nSCRIPT PRE d bare")
    done = here.attempt("kuntur run w.dag")
    assert (done.returncode, here.lines()) == (1, ["b"])
    assert done.stdout.startswith("4 nodes: 1 done, 3 failed.\n")
    assert "a failed: it could not be submitted: bad.sub:2: " in done.stdout
    assert "c failed: its PRE script ended with exit code 2, after: no such sample" in done.stdout
    assert "must name an interpreter" in done.stdout
    assert "/4 nodes done" in done.stderr


def test_kuntur_run_ends_when_a_held_node_is_all_that_is_left(here):
    here.node("n", "true", "hold = true")
    here.write("w.dag", "JOB a n.sub\nJOB b n.sub\nPARENT a CHILD b")
    done = here.attempt("kuntur run w.dag")
    assert (done.returncode, "a (job " in done.stdout, "is held" in done.stdout) == (1, True, True)
    here.pool.run(re.search(r"condor_rm \d+", done.stdout)[0])


def test_a_retried_sub_dag_goes_on_from_its_own_rescue_file(here):
    here.node("d/n", f"note $1; [ $1 = i ] || [ $(grep -c j {here.path}/story) = 2 ]")
    here.write("d/in.dag", "JOB i n.sub\nJOB j n.sub\nPARENT i CHILD j")
    here.submit("SUBDAG EXTERNAL s in.dag DIR d\nRETRY s 1", "-force").succeeds()
    assert here.lines() == ["i", "j", "j"]


def test_running_again_takes_force_or_a_rescue_file(here):
    here.node("n", "note $1; [ $1 = a ]")
    here.submit("JOB a n.sub").succeeds()
    assert "add -force" in here.attempt("condor_submit_dag w.dag").stderr
    here.submit("JOB a n.sub\nJOB b n.sub\nPARENT a CHILD b", "-f").leaves_queue()
    here.submit().leaves_queue()
    assert here.lines() == ["a", "a", "b", "b"]
    here.submit(options="-dorescuefrom 1").leaves_queue()
    here.submit(options="-force").leaves_queue()
    assert here.lines()[4:] == ["b", "a", "b"]
    assert {path.name[6:] for path in here.path.glob("*.rescue*")} == {
        *("rescue001", "rescue001.old", "rescue002.old")
    }


def test_a_mistake_leaves_nothing_behind(here):
    here.write("w.dag", "JOB a gone.sub")
    done = here.attempt("condor_submit_dag w.dag")
    assert (done.returncode, "w.dag:1: there is no submit file" in done.stderr) == (1, True)
    assert [path.name for path in here.path.iterdir()] == ["w.dag"]


def test_no_submit_leaves_a_description_for_condor_submit(here):
    here.node("n", "note $1")
    here.write("it's $(odd).dag", "JOB a n.sub")
    here.pool.mkdir(f"{here.name}/out")
    assert not here.attempt(
        'condor_submit_dag -no_submit -outfile_dir out "it\'s $(odd).dag"'
    ).returncode
    reply = here.attempt('condor_submit -terse "it\'s $(odd).dag.condor.sub"').stdout
    Job(here.pool, reply.split()[0]).succeeds()
    assert here.lines("out/it's $(odd).dag.dagman.out")[-1].endswith("EXITING WITH STATUS 0")


def test_a_running_dag_shows_itself_and_its_removal_reaches_every_node(here):
    here.node("n", "note $1; [ $1 = first ] || gate never")
    here.node("f", "note final $1", "arguments = $(DAG_STATUS)")
    here.write("in.dag", "JOB deep n.sub")
    dag = here.submit("""
        JOB first n.sub
        SUBDAG EXTERNAL sub in.dag
        JOB slow n.sub
        RETRY slow 3
        PARENT first CHILD sub slow
        FINAL last f.sub
        DOT w.dot UPDATE
        NODE_STATUS_FILE w.status 0
    """)
    soon(lambda: len(here.lines()) == 3 and dag.ad().get("DAG_NodesDone") == 1)
    table = here.pool.run(f"condor_q -dag {dag.cluster}")
    assert re.findall(r"\d\.0 {3}( *\|-\w+)", table) == [" |-sub", "   |-deep", " |-slow"]
    assert f"w.dag+{dag.cluster}: 1 of 4 nodes done" in table
    assert re.search(rf"w.dag\+{dag.cluster} .* 1 +2 +_ +4 \d", here.pool.run("condor_q"))
    assert "is running it" in here.attempt("condor_submit_dag -force w.dag").stderr
    soon(lambda: any('label="slow (R)"' in line for line in here.lines("w.dot")))

    here.pool.run(f"condor_rm {dag}")
    assert dag.leaves_queue()["JobStatus"] == REMOVED
    assert here.pool.queue(f'JobBatchId == "{dag}"') == []
    assert here.lines()[3:] == ["final 4"]
    assert [line for line in here.lines("w.dag.rescue001") if line[0] != "#"] == ["DONE first"]
    assert '    "first" -> "slow";' in here.lines("w.dot")
    head, *nodes, end = parseAds("\n".join(here.lines("w.status")))
    assert (head["NodesDone"], end["NextUpdate"]) == (2, 0)
    assert [node["NodeStatus"] for node in nodes] == [5, 0, 0, 5]


def test_a_held_dag_lets_its_jobs_run_and_its_removal_loses_nothing(here):
    here.node("n", "note $1; gate $1")
    dag = here.submit("JOB a n.sub\nJOB b n.sub\nJOB c n.sub\nPARENT a CHILD c")
    soon(lambda: len(here.lines()) == 2)
    here.pool.run(f"condor_hold {dag}")
    soon(lambda: "Stopping for now" in here.lines("w.dag.dagman.out")[-1])
    here.write("a")
    soon(lambda: len(nodes_of(dag)) == 1)
    here.pool.run(f"condor_rm {dag}")
    soon(lambda: not nodes_of(dag))
    dag.leaves_queue()

    here.write("b"), here.write("c")
    here.submit().succeeds()
    assert sorted(here.lines()) == ["a", "b", "b", "c"]


def test_a_manager_that_cannot_read_its_dag_is_held_until_it_can(here):
    here.node("n", "note $1")
    dag = here.submit("JOB a n.sub", "-append 'hold = true'")
    here.write("w.dag", "JOB a")
    here.pool.run(f"condor_release {dag}")
    soon(lambda: "can't go on: w.dag:1: the file is missing" in str(dag.ad().get("HoldReason")))
    assert (dag.status(), "w.dag:1: " in here.lines("w.dag.dagman.out")[-1]) == (HELD, True)
    here.write("w.dag", "JOB a n.sub")
    here.pool.run(f"condor_release {dag}")
    dag.succeeds()


def test_a_node_ends_though_neither_of_its_logs_can_be_written(here):
    here.node("n", "note $1; gate go; exit 3", "arguments = $(JOB)\nlog = own.log")
    here.write("quick", "DAGMAN_CHECK_QUEUE_INTERVAL = 0.2\nDAGMAN_USER_LOG_SCAN_INTERVAL = 0.2")
    here.script("post", "note $1")
    dag = here.submit("JOB a n.sub\nSCRIPT DEBUG said ALL POST a post $RETURN\nCONFIG quick")
    soon(here.lines)
    for name in ("own.log", "w.dag.nodes.log"):
        (here.path / "link").symlink_to("gone/log")
        (here.path / "link").replace(here.path / name)
    here.write("go")
    dag.succeeds()
    assert (here.lines(), here.lines("said")[0][:20]) == (["a", "3"], "*** Node=a Type=POST")


def test_a_refused_node_does_not_take_its_neighbours_along(start_pool):
    rule = 'SUBMIT_REQUIREMENT_NAMES = R\nSUBMIT_REQUIREMENT_R = DAGNodeName =!= "b"'
    more = "DAGMAN_MAX_SUBMIT_ATTEMPTS = 1\nDAGMAN_DEFAULT_APPEND_VARS = true"
    here = Folder(start_pool(rule, more, "DAGMAN_MANAGER_JOB_APPEND_GETENV = WORD"), "w")
    here.node("n", "note $*", "x = file\narguments = $(JOB) $(x) $ENV(WORD)")
    here.write("w.dag", 'JOB a n.sub\nJOB b n.sub\nJOB c n.sub\nVARS ALL_NODES x="vars"')
    done = here.attempt("env WORD=env kuntur run w.dag")
    assert sorted(here.lines()) == ["a vars env", "c vars env"]
    assert "b failed: it could not be submitted" in done.stdout


def test_a_generated_sub_dag_may_have_nothing_to_do(here):
    here.node("plan", f"echo '# All is up to date.' > '{here.path}/in.dag'")
    here.write("in.dag", "INCLUDE last-weeks")
    here.submit("JOB a plan.sub\nSUBDAG EXTERNAL s in.dag\nPARENT a CHILD s").succeeds()


def test_each_inline_description_is_searched_for_misspelt_commands(here):
    job = "JOB {} {{\nexecutable = /bin/true\n{} = 1\n}}\n"
    here.submit(job.format("a", "request_cpus") + job.format("b", "argumnets")).succeeds()
    assert any("w.dag:7: " in line for line in here.lines("w.dag.dagman.out"))


def test_endless_retries_of_a_script_that_cannot_start_hold_up_nothing(here):
    here.node("n", "true")
    here.pool.write(f"{here.name}/bare", "true", 0o755)
    text = "JOB a n.sub\nSCRIPT PRE a bare\nRETRY a 1000000000\nJOB b n.sub\nABORT-DAG-ON b 0"
    here.submit(text).succeeds()


def test_kuntur_run_forgets_a_failure_once_the_dag_has_succeeded(here):
    here.node("n", f"note $1; [ $1 = a -o -e {here.path}/mended ]")
    here.write("w.dag", "JOB a n.sub\nJOB b n.sub\nPARENT a CHILD b")
    assert here.attempt("kuntur run w.dag").returncode == 1
    here.write("mended")
    assert [here.attempt("kuntur run w.dag").returncode for _ in range(2)] == [0, 0]
    assert here.lines() == ["a", "b", "b", "a", "b"]


def test_ctrl_c_waits_for_the_final_node_and_the_next_run_goes_on(here):
    here.node("n", "note $1; [ $1 = a ] || gate $1; note $1 ends")
    here.write("w.dag", "JOB a n.sub\nJOB b n.sub\nPARENT a CHILD b\nFINAL f n.sub")
    env = os.environ | {"CONDOR_CONFIG": f"{here.pool.dir}/condor_config"}
    options = {"env": env, "cwd": here.path, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(["kuntur", "run", "w.dag"], **options) as process:
        soon(lambda: "b" in here.lines())
        process.send_signal(signal.SIGINT)
        assert any("Waiting for the FINAL node" in line for line in process.stderr)
        here.write("f")
        process.communicate()
    here.write("b")
    assert (process.returncode, here.attempt("kuntur run w.dag").returncode) == (130, 0)
    assert here.lines()[2:] == ["b", "f", "f ends", "b", "b ends", "f", "f ends"]


def test_a_late_sweep_tells_its_size_and_ends_at_its_first_failure(here):
    here.node(
        "n", "note $1; [ $1 = 0 ] || exit 4", "arguments = $(Step)\nmax_materialize = 1", "500"
    )
    here.script("post", "note $*")
    here.submit("JOB a n.sub\nSCRIPT POST a post $RETURN $JOB_COUNT").succeeds()
    assert (here.lines()[-1], len(here.lines()) < 500) == ("4 500", True)


def test_a_script_word_that_stands_for_nothing_is_named(here):
    here.submit("JOB a x NOOP\nSCRIPT PRE a true $JOB $RETURN").succeeds()
    [line] = [line for line in here.lines("w.dag.dagman.out") if "w.dag:2: " in line]
    assert "$RETURN stands for nothing in a PRE script" in line
