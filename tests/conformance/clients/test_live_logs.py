"""HTCondor's own reader takes all that a live pool logs, and gives the fields that ours gives."""

import shlex

from live_pool import soon
from pool_harness import HELD, RUNNING, Event, free_address
from third_parties import assert_read_alike, clients_python

from condorfiles.events import EventKind, EventReader

REASON = 'año <b> & "q" \\\n...\n' + "é" * 5000
SETTINGS = """
    SCHEDD_NAME = own@pool.test
    DedicatedScheduler = "DedicatedScheduler@$(SCHEDD_NAME)"
    STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler
    GRIDMANAGER_JOB_PROBE_INTERVAL = 0.3
    EVENT_LOG = $(WORK)/central.log
    EVENT_LOG_JOB_AD_INFORMATION_ATTRS = Owner, JobStatus, HoldReason
    """


def test_a_pools_logs_are_read_alike(start_pool):
    clients_python("htcondor")
    address = free_address()
    pool = start_pool(SETTINGS, f"COLLECTOR_HOST = {address}")
    xml, chirp = "log = jobs.xml\nlog_xml = true\n", pool.chirp()
    talks = f"""
        for value in 1 2 '"a to b"'; do {chirp} set_job_attr Step "$value"; done
        {chirp} ulog {shlex.quote("... " + "é" * 600)}"""
    grid = f"universe = grid\ngrid_resource = condor own@pool.test {address}"
    jobs = [
        pool.submit(talks, f"{xml}want_io_proxy = true\njob_ad_information_attrs = Step, Iwd"),
        pool.submit("kill -9 $$", f"{xml}max_retries = 1\nsubmit_event_notes = ..."),
        pool.submit("true", f"{xml}universe = parallel\nmachine_count = 2"),
        pool.submit("exit 3", xml + grid),
        *pool.submit_many(2, "true", f"{xml}max_materialize = 1"),
    ]
    lacking = pool.submit("true", f"{xml}transfer_output_files = absent")
    for job in jobs:
        job.leaves_queue()
    lacking.reaches(HELD)

    job = pool.submit("touch $WORK/started; wait_for never")
    job.reaches(RUNNING)
    soon(lambda: pool.read("started") is not None)
    for command, event in (
        ("condor_suspend", Event.SUSPENDED),
        ("condor_continue", Event.UNSUSPENDED),
        (None, Event.RECONNECTED),
        (f"condor_hold -reason {shlex.quote(REASON)}", Event.HELD),
        ("condor_release", Event.RELEASED),
        ("condor_rm", Event.ABORTED),
    ):
        pool.run(f"{command} {job}") if command else pool.kill("startd")
        soon(lambda event=event: job.logged(event))
    job.leaves_queue()

    events = assert_read_alike(
        *(pool.work / log for log in ("central.log", "jobs.log", "jobs.xml"))
    )
    wanted = {0, 1, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15, 22, 23, 27, 28, 33, 35, 36}
    assert {event.kind for event in events} >= wanted

    def story(log):
        events = EventReader(pool.work / log).read()
        own = [e for e in events if e.cluster in {job.cluster for job in (*jobs, lacking)}]
        return sorted(map(repr, (e for e in own if e.kind is not EventKind.JOB_AD_INFORMATION)))

    assert story("jobs.xml") == story("central.log")
    assert pool.read("jobs.xml").startswith("<c>\n")
    assert pool.run("condor_wait -wait 0 -status -num 1 jobs.xml").count("completed") == len(jobs)


def test_a_dags_logs_are_read_alike(start_pool):
    clients_python("htcondor")
    pool = start_pool()
    pool.describe("node", "true", "log_xml = true")
    nodes = "JOB A node.sub\nSCRIPT POST A /bin/true\nJOB B node.sub NOOP\nPARENT A CHILD B\n"
    pool.write("a.dag", nodes)
    pool.submit_dag("a.dag").succeeds()
    logs = [pool.work / name for name in ("a.dag.nodes.log", "a.dag.dagman.log", "jobs.log")]
    notes = [event.fields.get("StructuredNotes") for event in assert_read_alike(*logs)]
    assert notes.count({"DAGNodeName": "A"}) == 2
    assert [log.read_text().startswith("<c>") for log in logs] == [False, False, True]
