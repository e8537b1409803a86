"""Schedd and Collector on a live pool."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from live_pool import soon

import classad
import kuntur
from kuntur import AdType, Collector, DaemonType, JobAction, JobStatus, QueryOpt, Schedd, Submit


@pytest.fixture
def schedd(pool):
    return Schedd()


def held(**commands):
    return Submit(executable="/bin/true", hold="true", **commands)


def values(schedd, result, name):
    return [ad.get(name) for ad in schedd.query(f"ClusterId == {int(result)}", [name])]


def test_a_job_runs_and_is_found_in_the_log_and_the_history(pool, schedd):
    job = Submit(executable="/bin/sh", arguments="\"-c 'exit 3'\"", log="$(ClusterId).log")
    result = schedd.submit(job)
    assert (result.first_proc(), result.num_procs()) == (0, 1)
    assert result.clusterad()["JobSubmitMethod"] == 2
    events = kuntur.JobEventLog(f"{result.cluster()}.log").events(120)
    end = next(event for event in events if event.type == kuntur.JobEventType.JOB_TERMINATED)
    assert (end.cluster, end["ReturnValue"]) == (result.cluster(), 3)
    [ad] = soon(lambda: schedd.history(f"ClusterId == {result.cluster()}", ["ExitCode"]))
    assert dict(ad) == {"ExitCode": 3}


def test_the_job_is_the_one_that_condor_submit_makes(pool, schedd):
    job = held(request_memory="1024.000KB", arguments="a $(Process)")
    pool.write("same.sub", str(job))
    cluster = pool.run("condor_submit -terse same.sub").partition(".")[0]
    [theirs], [ours] = (
        schedd.query(f"ClusterId == {int(n)}") for n in (cluster, schedd.submit(job))
    )
    different = {name for name in {*theirs, *ours} if theirs.get(name) != ours.get(name)}
    by_nature = {"ClusterId", "GlobalJobId", "JobSubmitFile", "JobSubmitMethod", "SubmissionId"}
    assert different - {"QDate", "EnteredCurrentStatus", "ServerTime"} == by_nature


@pytest.mark.parametrize(
    ("own", "given", "expected"),
    [
        ("", {"count": 2}, ["", ""]),
        ("3", {"count": 2}, ["", ""]),
        ("in a,b", {}, ["a", "b"]),
        ("in a,b", {"itemdata": None}, [""]),
        ("in a,b", {"queue": "2 in c"}, ["c", "c"]),
        ("in a", {"itemdata": [") x, y", "# z"], "count": 2}, [") x, y"] * 2 + ["# z"] * 2),
        ("", {"itemdata": [{"item": "a, b", "c": 1}, {"c": "d e"}]}, ["a, b1", "d e"]),
        ("", {"itemdata": [{"c": "lower"}, {"C": "upper"}]}, ["lower", "upper"]),
        ("", {"itemdata": [1, Path("a/é b")]}, ["1", "a/é b"]),
    ],
)
def test_counts_and_items(schedd, own, given, expected):
    result = schedd.submit(held(queue=own, **{"+X": '"$(Item:)$(c:)"'}), **given)
    assert values(schedd, result, "X") == expected
    assert result.num_procs() == len(expected)


def test_items_may_set_attributes_and_be_made_late(schedd):
    items = ({"+Size": number} for number in range(50))
    result = schedd.submit(held(max_materialize=2), itemdata=items)
    assert result.num_procs() == 50
    assert soon(lambda: values(schedd, result, "Size"), lambda found: len(found) > 1) == [0, 1]
    assert schedd.act(JobAction.Remove, result.cluster())["TotalSuccess"] >= 2
    soon(lambda: not values(schedd, result, "Size"))


@pytest.mark.parametrize(
    ("commands", "given", "message"),
    [
        ({"request_memory": "lots of"}, {}, "Submit:3: "),
        ({"request_cpus": "$(Item)"}, {"itemdata": ["1"] * 5000 + ["1 +"]}, "Submit:3: "),
        ({}, {"itemdata": []}, "no job"),
        ({}, {"queue": "1\nqueue 2"}, "one queue statement"),
        ({}, {"queue": "0"}, "no job"),
        ({}, {"itemdata": ["a\nb"]}, "item 0 has a line break"),
        ({}, {"itemdata": [{"a b": "1"}]}, "can't be a key"),
        ({}, {"itemdata": [{"a": "1", "A": "2"}]}, "a variable twice"),
        ({}, {"count": -1}, "can't queue -1"),
        ({}, {"count": 1, "queue": "1"}, "can't go with"),
    ],
)
def test_a_bad_submission_queues_nothing(schedd, commands, given, message):
    with pytest.raises(kuntur.RequestError, match=message):
        schedd.submit(held(**commands, batch_name="bad"), **given)
    assert schedd.query('JobBatchName == "bad"') == []


def test_warnings_are_logged(schedd, caplog):
    schedd.submit(held(request_memroy="1"))
    assert "Did you mean 'request_memory'?" in caplog.text


def test_queries(schedd):
    mine = classad.ExprTree(f"ClusterId == {schedd.submit(held(), 3).cluster()}")
    assert len(schedd.query(mine, limit=2)) == 2
    assert schedd.query(mine, limit=0) == []
    assert schedd.query(mine, callback=lambda ad: ad["ProcId"] or None) == [1, 2]
    assert len(schedd.query(mine, opts=QueryOpt.DefaultMyJobsOnly)) == 3
    [summary] = schedd.query(mine, opts=QueryOpt.SummaryOnly)
    assert (summary["Jobs"], summary["Held"], summary["Idle"]) == (3, 3, 0)
    with pytest.raises(kuntur.RequestError):
        schedd.query("a b")
    with pytest.raises(kuntur.UnsupportedError, match="GroupBy"):
        schedd.query(opts=QueryOpt.GroupBy)


def test_an_expression_keeps_its_backslashes(schedd):
    result, text = schedd.submit(held()), classad.quote('a\\b"c')
    schedd.edit(result.cluster(), "Path", classad.ExprTree(text))
    [ad] = schedd.query(classad.ExprTree(f"Path == {text}"))
    assert ad["Path"] == 'a\\b"c'


def test_act_and_edit_count_their_jobs(schedd):
    result = schedd.submit(Submit(executable="/bin/true", requirements="false"), 3)
    cluster = result.cluster()
    assert schedd.act(JobAction.Hold, f"{cluster}.0", ("why", 7))["TotalSuccess"] == 1
    assert values(schedd, result, "HoldReasonSubCode") == [7, None, None]
    totals = schedd.act(JobAction.Hold, [f"{cluster}.{proc}" for proc in (0, 1, 9)])
    assert [totals[f"Total{name}"] for name in ("Success", "AlreadyDone", "NotFound")] == [1, 1, 1]
    assert totals["TotalJobAds"] == len(schedd.query())
    assert values(schedd, result, "JobStatus") == [JobStatus.HELD] * 2 + [JobStatus.IDLE]

    assert schedd.edit(f"ClusterId == {cluster} && ProcId > 0", "Note", '"a"') == 2
    with pytest.raises(kuntur.HTCondorException, match="no job in the queue matches"):
        schedd.edit("false", "Note", "1")
    assert values(schedd, result, "Note") == [None, "a", "a"]
    with pytest.raises(kuntur.RequestError):
        schedd.edit(cluster, "Note", "a b")
    schedd.reschedule()


def test_an_empty_choice_is_never_every_job(schedd):
    result = schedd.submit(held())
    assert schedd.act(JobAction.Remove, [])["TotalSuccess"] == schedd.edit([], "A", "1") == 0
    for job_spec in ("", " ", [""], ["true"], None, True, -1):
        with pytest.raises((ValueError, TypeError)):
            schedd.act(JobAction.Remove, job_spec)
    assert values(schedd, result, "JobStatus") == [JobStatus.HELD]


def test_the_history_is_newest_first_and_stops(schedd):
    clusters = [schedd.submit(held(batch_name="old")).cluster() for _ in range(3)]

    def listed(**options):
        return [ad["ClusterId"] for ad in schedd.history('JobBatchName == "old"', **options)]

    for cluster in clusters:
        schedd.act(JobAction.Remove, cluster)
        soon(lambda cluster=cluster: cluster in listed())
    first, second, third = clusters
    assert listed(since=1_800_000_000) == listed(match=0) == [third, second, first]
    assert listed(match=2) == listed(since=first) == listed(since=f"{first}.0") == [third, second]
    assert listed(since=classad.ExprTree(f"ClusterId < {third}")) == [third]


def test_spooled_outputs_are_retrieved(pool, schedd):
    pool.write("in.txt", "data")
    job = Submit({"input": "in.txt"}, executable="/bin/cat", output="spooled.out")
    schedd.spool(result := schedd.submit(job, spool=True))
    (pool.work / "in.txt").unlink()
    soon(lambda: values(schedd, result, "JobStatus") == [JobStatus.COMPLETED])
    assert not pool.read("spooled.out")
    schedd.retrieve(result.cluster())
    assert pool.read("spooled.out") == "data"


def test_a_dag_is_submitted_with_its_options(pool, schedd):
    pool.describe("node", "true")
    pool.write("two.dag", "JOB a node.sub\nJOB b node.sub\nPARENT a CHILD b\n")
    manager = Submit.from_dag("two.dag", {"MaxJobs": 1, "batch-name": "a$(b)", "priority": "-2"})
    assert "--max_jobs=1" in manager["arguments"]
    cluster = schedd.submit(manager).cluster()
    [ad] = soon(lambda: schedd.history(f"ClusterId == {cluster}"))
    assert (ad["ExitCode"], ad["JobBatchName"], ad["JobPrio"]) == (0, "a$(b)", -2)
    assert len(soon(lambda: schedd.history(f"DAGManJobId == {cluster}")[1:])) == 1

    for file, options, message in [
        ("two.dag", {}, "submitted before"),
        ("two.dag", {"force": "maybe"}, "true or false"),
        ("two.dag", {"maxidle": -1}, "whole number"),
        ("two.dag", {"valgrind": True}, "does not support the DAG option 'valgrind'"),
        ("none.dag", {}, "none.dag"),
    ]:
        with pytest.raises(kuntur.HTCondorException, match=message):
            Submit.from_dag(file, options)
    assert Submit.from_dag("two.dag", {"force": True, "suppress_notification": True})


def test_the_collector_finds_slots_and_daemons(pool):
    collector = Collector()
    slot = soon(lambda: collector.query(AdType.Startd, "Cpus >= 0", ["Name", "Machine"]))[0]
    assert set(slot) == {"Name", "Machine"}
    assert collector.locate(DaemonType.Startd, slot["Machine"])["Name"] == slot["Name"]
    [ad] = soon(lambda: collector.locateAll(DaemonType.Schedd))
    assert (
        collector.locate(DaemonType.Schedd) == collector.locate(DaemonType.Schedd, ad["Name"]) == ad
    )
    assert collector.locate(DaemonType.Schedd, "nobody") is None
    assert Collector(collector.locate(DaemonType.Collector)).locateAll(DaemonType.Schedd)


def test_a_located_schedd_is_reached_through_its_own_pool(pool, monkeypatch):
    address = soon(lambda: Collector().locate(DaemonType.Collector))["MyAddress"]
    monkeypatch.delenv("CONDOR_CONFIG")
    with pytest.raises(kuntur.UnreachableError, match="kuntur up"):
        Schedd()
    ad = soon(lambda: Collector(address).locate(DaemonType.Schedd))
    cluster = Schedd(ad).submit(held()).cluster()
    assert len(pool.queue(f"ClusterId == {cluster}")) == 1


def test_threads_share_a_schedd(schedd):
    def work(number):
        result = schedd.submit(held(**{"+N": f"{number} + 0"}), 2)
        assert Schedd().edit(result.cluster(), "M", number) == 2
        return values(schedd, result, "M")

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, range(24))) == [[number] * 2 for number in range(24)]


def test_a_forked_child_has_connections_of_its_own(schedd):
    result = schedd.submit(held())
    child = multiprocessing.get_context("fork").Process(
        target=schedd.edit, args=(result.cluster(), "By", '"child"')
    )
    child.start()
    child.join()
    assert values(schedd, result, "By") == ["child"]


def test_more_schedds_need_no_more_logins(schedd, monkeypatch):
    monkeypatch.delattr("daemoncore.clients.session.find_login")
    assert Schedd().query("false") == []


def test_it_outlives_a_restart(pool, schedd):
    cluster = schedd.submit(held()).cluster()
    pool.kill("schedd")
    assert schedd.act(JobAction.Remove, cluster)["TotalSuccess"] == 1
    pool.stop()
    with pytest.raises(kuntur.UnreachableError):
        schedd.query()
    pool.start()
    assert schedd.submit(held()).cluster() > cluster


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda schedd: schedd.query(12), "such as 'ClusterId == 12'"),
        (lambda schedd: schedd.history(["12.0"]), "such as 'ClusterId == 12'"),
        (lambda schedd: schedd.query(limit=None), "-1 for all"),
        (lambda schedd: schedd.edit("false", "Note", None), "not NoneType"),
        (lambda schedd: schedd.act(JobAction.Hold, "false", 3), "reason must be"),
        (lambda schedd: schedd.spool(12), "what submit"),
    ],
)
def test_an_argument_of_the_wrong_type_is_never_taken_as_text(schedd, call, message):
    with pytest.raises(TypeError, match=message):
        call(schedd)


def test_a_job_id_as_a_constraint_is_warned_of(schedd, caplog):
    schedd.query("12.0")
    assert "say 'ClusterId == 12 && ProcId == 0'" in caplog.text


def test_an_ad_can_be_an_attributes_value(schedd):
    result = schedd.submit(held())
    schedd.edit(result.cluster(), "Inner", classad.ClassAd({"a": 1, "b": "x"}))
    assert [dict(ad) for ad in values(schedd, result, "Inner")] == [{"a": 1, "b": "x"}]
