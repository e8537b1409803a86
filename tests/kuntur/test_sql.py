"""`kuntur sql` and `kuntur report`, on a real pool."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time

import pytest
from live_pool import ROOT, soon
from pool_harness import DEADLINE, HELD, RUNNING

from condorfiles.config import load_config
from daemoncore.clients.session import Session
from daemoncore.wire.queue_pb2 import JobQuery
from kuntur.commands.kuntur import main
from kuntur.sql.planning import plan
from kuntur.sql.snapshot import result_of
from kuntur.sql.views import COLUMNS

NOW = int(time.time())
DAY = 86400


def past(pool, ended_days_ago, group, **attributes):
    """Puts a job with these figures into the history."""
    attributes["CompletionDate"] = NOW - ended_days_ago * DAY
    own = "".join(f"+{name} = {value}\n" for name, value in attributes.items())
    job = pool.submit("true", f"hold = true\naccounting_group = {group}\n{own}")
    pool.run(f"condor_rm {job}")
    job.leaves_queue()


@pytest.fixture(scope="module")
def pool(module_pool):
    """1.0 has failed, 2.0 runs, 3.0 is held with awkward values, and three ended long ago."""
    pool = module_pool
    failed = pool.submit("exit 3", "request_memory = 200\nbatch_name = first")
    pool.submit("wait_for never").reaches(RUNNING)
    odd = (
        'hold = true\n+JobBatchName = "=1+1\x1b[2J"\n+ExitCode = "x"\n+Sizes = {1, 2}\n+Loss = -2.5'
    )
    pool.submit("true", odd).reaches(HELD)
    failed.leaves_queue()
    hour = {"RemoteWallClockTime": 3600, "RequestMemory": 1000}
    used = {"CumulativeRemoteUserCpu": 3000, "CumulativeRemoteSysCpu": 600}
    past(pool, 3, "a.b", **hour, **used, RequestCpus=4, CommittedTime=2700, ResidentSetSize=256000)
    past(pool, 4, "a.b", **hour, **used, RequestGPUs=2, CommittedTime=3600, ResidentSetSize=768000)
    past(pool, 40, "old", **hour)
    return pool


@pytest.fixture
def kuntur(pool, monkeypatch, capsys):
    monkeypatch.setenv("CONDOR_CONFIG", str(pool.dir / "condor_config"))

    def kuntur(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["kuntur", *words])
        found, (text, errors) = main(), capsys.readouterr()
        assert found == status, errors
        return errors if status else text

    return kuntur


@pytest.fixture
def rows(kuntur):
    def rows(*words):
        return [tuple(row.values()) for row in json.loads(kuntur("sql", "--json", *words))]

    return rows


def test_the_views_show_each_job_where_it_is(rows):
    assert rows("SELECT job_id, state FROM queue ORDER BY 1") == [
        ("2.0", "running"),
        ("3.0", "held"),
    ]
    assert rows("SELECT count(*) FROM history") == [(4,)]
    assert rows("SELECT in_queue, count(*) FROM jobs GROUP BY 1") == [(0, 4), (1, 2)]
    assert rows("SELECT * FROM jobs WHERE 0") == []


def test_the_columns_agree_with_the_ad(pool, kuntur):
    [ad] = pool.ads("condor_history 1.0")
    [row] = json.loads(kuntur("sql", "--json", "SELECT * FROM jobs WHERE job_id = '1.0'"))
    expected = {
        "owner": ad["Owner"],
        "batch_name": "first",
        "state": "completed",
        "universe": "vanilla",
        "accounting_group": None,
        "slot": ad["LastRemoteHost"],
        "ended_unix": ad["CompletionDate"],
        "wait_seconds": ad["JobStartDate"] - ad["QDate"],
        "current_run_seconds": None,
        "starts": 1,
        "lost_seconds": 0,
        "request_memory_mib": 200,
        "exit_code": 3,
    }
    assert {name: row[name] for name in expected} == expected
    types = {"text": str, "integer": int, "real": float}
    for column in COLUMNS:
        assert row[column.name] is None or type(row[column.name]) is types[column.type], column


def test_the_queue_has_times_up_to_now(rows):
    statement = "SELECT current_run_seconds >= 0, wait_seconds >= 0 FROM queue ORDER BY job_id"
    assert rows(statement) == [(1, 1), (None, 1)]


def test_any_attribute_is_a_column_and_a_wrong_type_is_null(rows):
    names = 'q.ad_loss, "ad_Sizes", ad_Absent, ad_ExitCode, exit_code'
    [row] = rows(f"SELECT {names} FROM queue q WHERE AD_LOSS < 0")
    assert (row[0], row[1].replace(" ", ""), *row[2:]) == (-2.5, "{1,2}", None, "x", None)
    assert rows("SELECT state AS ad_x FROM queue WHERE ad_x = 'held'") == [("held",)]


@pytest.mark.parametrize(
    ("statement", "count"),
    [
        ("SELECT count(*) FROM queue JOIN history USING (owner)", 8),
        ("SELECT count(*) FROM queue NATURAL JOIN (SELECT 'held' AS state)", 1),
        ("WITH queue AS (SELECT 1) SELECT count(*) FROM jobs", 6),
        ("SELECT count(*) FROM (SELECT * FROM jobs) WHERE accounting_group = 'a.b'", 2),
        ("SELECT count(*) FROM queue, json_each('[1, 2, 3]') -- Why \" not?", 6),
        ("SELECT count(*) FROM jobs LIMIT 1", 6),
    ],
)
def test_all_that_a_statement_reads_is_fetched(rows, statement, count):
    assert rows(statement) == [(count,)]


def test_no_more_is_fetched_than_is_read(rows):
    found = plan("SELECT owner FROM history WHERE exit_code > 0 LIMIT 2")
    assert (found.views, found.read, found.most_rows) == ({"history"}, {"owner", "exit_code"}, 0)
    assert plan("SELECT * FROM jobs LIMIT 3;").most_rows == 3
    assert plan("SELECT DISTINCT owner FROM jobs LIMIT 3").most_rows == 0
    assert len(rows("SELECT * FROM jobs LIMIT 3;")) == 3


@pytest.mark.parametrize(
    ("flags", "clusters"),
    [
        ("--since 2d", [1]),
        ("--until 2d --since 1w", [4, 5]),
        ("--since 2000-01-01 --until 30d", [6]),
        ("--constraint RequestCpus>1", [4]),
        ("--user nobody-at-all", []),
        ("--global", [1, 2, 3, 4, 5, 6]),
    ],
)
def test_flags_narrow_the_views(rows, flags, clusters):
    found = rows(*flags.split(), "SELECT cluster_id FROM jobs ORDER BY 1")
    assert [cluster for (cluster,) in found] == clusters


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("SELECT ownr FROM jobs", "there is no column 'ownr'. Did you mean 'owner'?"),
        ('SELECT "ownr" FROM jobs', "there is no column 'ownr'. Did you mean 'owner'?"),
        ("SELECT QDate FROM jobs", "Did you mean 'submitted_unix'?"),
        ("SELECT j.Iwd FROM jobs j", "ad_Iwd reads the job's attribute"),
        ("SELECT x.ad_Iwd FROM jobs", "Check that FROM has x"),
        ("SELECT 1 FROM job", "there is no view 'job'. Did you mean 'jobs'?"),
        ("SELCT 1", "Did you mean SELECT?"),
        ("SELECT FROM jobs", 'near "FROM": syntax error'),
        ("SELECT abs(-9223372036854775808)", "integer overflow"),
        ("SELECT ?", "in the statement"),
        ("/* */", "empty"),
        (".tables", "the views are jobs, queue, history"),
        ("DESCRIBE jobs", "kuntur sql --columns"),
        ("SELECT '\udcff'", "not UTF-8"),
        ("DELETE FROM jobs", "read-only"),
        ("WITH x AS (SELECT 1) DELETE FROM jobs", "read-only"),
        ("SELECT 1; DROP TABLE jobs", "read-only"),
        ("ATTACH 'made' AS other", "read-only"),
        ("VACUUM INTO 'made'", "read-only"),
        ("PRAGMA query_only = OFF", "read-only"),
        ("SELECT load_extension('made')", "not authorized"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(
    kuntur, tmp_path, monkeypatch, statement, message
):
    monkeypatch.chdir(tmp_path)
    assert message in kuntur("sql", statement, status=1)
    assert not os.listdir(tmp_path)


def test_text_stays_text_in_each_format(kuntur, rows):
    statement = "SELECT batch_name AS '@n', ad_Loss, NULL, 'a;=b\"', ' -1' FROM queue WHERE ad_Loss"
    text = kuntur("sql", "--csv", statement)
    heading, row = csv.reader(io.StringIO(text))
    assert heading[0] == "'@n" and row[0].startswith("'=1+1") and ",-2.5,," in text
    assert row[3:] == ["a;'=b\"", "' -1"]
    assert "\x1b" not in text + kuntur("sql", statement) + kuntur("sql", "--json", statement)
    assert rows(statement)[0][0] == "=1+1\x1b[2J"


def test_json_keeps_columns_of_one_name_and_stays_json(kuntur):
    text = kuntur("sql", "--json", "SELECT 1 AS a, 9e999 AS a, x'ff' AS a")
    assert json.loads(text) == [{"a": 1, "a:2": None, "a:3": "ff"}]


def test_a_table_has_numbers_on_the_right(kuntur):
    text = kuntur("sql", "SELECT 'ann' AS name, 2 / 3.0 AS fraction, NULL AS note")
    assert text == "name  fraction  note\nann      0.667\n"


def test_the_report_weighs_jobs_by_their_cores_and_their_time(kuntur):
    user, group, total = json.loads(kuntur("report", "--json", "--until", "1d"))
    assert (user["kind"], group["name"], total["kind"]) == ("user", "a.b", "total")
    figures = {"jobs": 2, "failed": 0, "removed": 2, "core_hours": 5, "lost_core_hours": 1}
    figures |= {"gpu_hours": 2, "cpu_percent": 40, "memory_percent": 50}
    for row in (user, group, total):
        assert {name: row[name] for name in figures} == figures


def test_the_report_has_a_span_and_three_formats(kuntur):
    text = kuntur("report", "--csv", "--by", "group", "--since", "1y")
    found = [(r["name"], r["jobs"], r["failed"]) for r in csv.DictReader(io.StringIO(text))]
    assert found == [("a.b", "2", "0"), ("old", "1", "0"), ("<none>", "1", "1"), ("", "4", "1")]
    assert kuntur("report").startswith("Jobs that ended from ")
    assert kuntur("report", "--json", "--until", "2001-01-01") == "[]\n"
    assert "--since needs a time" in kuntur("report", "--since", "lately", status=1)
    assert "earlier" in kuntur("report", "--since", "1d", "--until", "2d", status=1)


def test_a_constraint_is_judged_alone_and_cannot_undo_the_span(kuntur):
    assert "column 9:" in kuntur("report", "--constraint", "Owner ==", status=1)
    assert "not a valid" in kuntur("report", "--constraint", "true) || (true", status=1)


def test_an_unset_shell_variable_is_no_user_without_jobs(kuntur):
    assert "--user needs an owner's name" in kuntur("report", "--user", "", status=1)


def test_a_report_cannot_begin_in_the_future(kuntur):
    assert "in the future" in kuntur("report", "--since", "2999-01-01", status=1)


def test_the_manual_has_every_column_and_its_statements_run(kuntur):
    text = (ROOT / "docs/sql.md").read_text()
    assert "".join(f"| `{c.name}` | {c.type} | {c.meaning} |\n" for c in COLUMNS) + "\n" in text
    statements = [part.partition('"\n')[0] for part in text.split('kuntur sql "')[1:]]
    assert statements and all(kuntur("sql", statement) for statement in statements)
    assert all(f"`{name}`" in text for name in json.loads(kuntur("report", "--json"))[0])


def test_ctrl_c_stops_a_statement_that_never_ends(tmp_path):
    count = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    # The first rows fill the pipe's buffer, and then SQLite searches for ever.
    command = ["kuntur", "sql", "--csv", f"{count} WHERE i < 5000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b'"i"\n'
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=DEADLINE)[1] == b""
            assert process.returncode == 130
        finally:
            process.kill()


def test_a_job_that_moves_to_the_history_meanwhile_is_seen_once(pool):
    """It adds a job, so it follows the tests that count them."""
    job = pool.submit("true", "hold = true")
    schedd = Session(load_config(root=pool.dir / "condor_config")).schedd()
    moves = [
        lambda: (pool.run(f"condor_rm {job}"), soon(lambda: pool.ads(f"condor_history {job}")))
    ]

    def after_the_queue_is_read(_jobs):
        while moves:
            moves.pop()()

    statement = plan(f"SELECT state, in_queue FROM jobs WHERE job_id = '{job}'")
    with result_of(statement, [schedd], JobQuery(), after_the_queue_is_read) as result:
        assert list(result.rows) == [("removed", 0)]
