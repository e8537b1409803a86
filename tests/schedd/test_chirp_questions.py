"""What the schedd does for a running job that asks through Chirp."""

import errno

import pytest
from desk import Desk

from daemoncore.wire.chirp_pb2 import JobCall, JobQuestion
from daemoncore.wire.run_pb2 import RunEnded
from schedd import chirp


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.submit(WantIOProxy="true", UserLog='"/log"')
    desk.match("1.0")
    return desk


def ask(desk, verb, name, text=b"", *, run_id=None, owner="ann"):
    call = JobCall(verb=verb, name=name, text=text)
    question = JobQuestion(run_id=run_id or desk.job("1.0").run.id, cluster=1, call=call)
    chirp.answer(desk.schedd, owner, question, desk.now)
    desk.settle()
    return [item.job_answer.reply for item in desk.to_shadow if item.HasField("job_answer")][-1]


def test_an_attribute_is_stored_and_its_change_logged_once(desk):
    for _ in range(2):
        assert not ask(desk, JobCall.SET, "Stage", b'"two"').errno
    ask(desk, JobCall.SET_QUIETLY, "ChirpStep", b"1 + 2")
    desk.restart_schedd()
    assert ask(desk, JobCall.GET, "stage").data == b'"two"'
    assert ask(desk, JobCall.GET, "ChirpStep").data == b"1 + 2"
    assert ask(desk, JobCall.GET, "Absent").data == b"UNDEFINED"
    assert desk.log.count("033 (") == 1


@pytest.mark.parametrize(
    "name",
    [
        "Owner",
        "jobstatus",
        "Iwd",
        "UserLog",
        "DAGManNodesLog",
        "x509userproxy",
        "AccountingGroup",
        "EC2SecretAccessKey",
        "TransferPlugins",
    ],
)
def test_protected_attributes_are_refused(desk, name):
    before = ask(desk, JobCall.GET, name).data
    assert ask(desk, JobCall.SET, name, b'"/"').errno == errno.EACCES
    assert ask(desk, JobCall.GET, name).data == before


@pytest.mark.parametrize(("name", "text"), [("A", b"1 +"), ("a b", b"1"), ("A", b'"\xff"')])
def test_a_malformed_assignment_is_refused(desk, name, text):
    assert ask(desk, JobCall.SET, name, text).errno == errno.EINVAL


def test_only_the_current_run_and_its_owners_shadow_are_heard(desk):
    old = desk.job("1.0").run
    assert ask(desk, JobCall.SET, "A", b"1", owner="bob").errno == errno.EACCES
    desk.end(old.id, RunEnded.STOPPED)
    assert ask(desk, JobCall.SET, "A", b"1", run_id=old.id).errno == errno.EACCES
    assert "A" not in desk.ad("1.0")
    assert old.id in [item.revoke_chirp for item in desk.to_shadow]


def test_a_note_that_is_sent_again_after_a_restart_is_logged_once(desk):
    key = desk.job("1.0").run.chirp_key
    ask(desk, JobCall.LOG, "first", b"hello\n...\nthere")
    desk.restart_schedd()
    ask(desk, JobCall.LOG, "first", b"hello\n...\nthere")
    ask(desk, JobCall.LOG, "second", b"hello")
    assert desk.log.count("008 (") == 2
    assert "\n...\nthere" not in desk.log
    assert desk.job("1.0").run.chirp_key == key != ""
