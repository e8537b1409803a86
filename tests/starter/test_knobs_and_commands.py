"""A real starter under its knobs, with jobs that are made from submit commands."""

import errno
import socket
from contextlib import suppress
from types import SimpleNamespace

import job_side
import pytest
from job_side import JobSide
from made_jobs import job_ad
from url_servers import web_server

from condorfiles.config import config_from_text
from starter.urls import mover
from starter.urls.job import read_settings
from starter.urls.orders import Move, Order, S3Access
from starter.urls.web import Web

SETTINGS = """
STARTER_NUM_THREADS_ENV_VARS = MY_THREADS
URL_TRANSFER_ATTEMPTS = 1
MAX_FILE_TRANSFER_PLUGIN_LIFETIME = 1
"""
SHELL = "executable = /bin/sh\ntransfer_executable = false\nshould_transfer_files = YES\n"


@pytest.fixture(scope="module")
def relayed():
    """All that passes between the starter and the shadow."""
    return bytearray()


@pytest.fixture(scope="module")
def side(tmp_path_factory, relayed):
    def copy(source, sink):
        with suppress(OSError):
            while data := source.recv(2**18):
                relayed.extend(data)
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        patch.setattr(job_side, "_copy", copy)
        side = JobSide(tmp_path_factory.mktemp("side"))
        (side.pool / "condor_config").write_text(SETTINGS)
        yield side
        side.close()


@pytest.fixture
def run(side, tmp_path):
    def run(script, commands):
        attributes = dict(job_ad(SHELL + commands, tmp_path).stored_items())
        attributes.pop("Arguments", None)
        return side.run(script, transfer=True, **attributes)

    return run


def test_only_the_listed_variables_tell_the_number_of_cores(run, tmp_path):
    run('echo "$MY_THREADS/$OMP_NUM_THREADS"', "output = out")
    assert (tmp_path / "out").read_text() == "3/\n"


@pytest.mark.parametrize(("transfer", "is_there"), [("true", "yes"), ("false", "")])
def test_an_input_that_does_not_travel_is_read_where_it_is(run, tmp_path, transfer, is_there):
    (tmp_path / "in").write_text("read ")
    commands = f"input = {tmp_path}/in\ntransfer_input = {transfer}\noutput = out"
    run("cat; [ ! -e in ] || printf yes", commands)
    assert (tmp_path / "out").read_text() == f"read {is_there}"


@pytest.mark.parametrize("travels", [True, False])
@pytest.mark.parametrize(
    ("stream", "command", "number"),
    [("output", "transfer_output", 1), ("error", "transfer_error", 2)],
)
def test_a_stream_that_does_not_travel_is_written_in_place(
    run, tmp_path, stream, command, number, travels
):
    script = f"echo said >&{number}; cat {tmp_path}/stream > seen 2> /dev/null"
    run(script, f"{stream} = {tmp_path}/stream\n{command} = {travels}")
    assert (tmp_path / "stream").read_text() == "said\n"
    assert (tmp_path / "seen").read_text() == ("" if travels else "said\n")


def test_files_are_encrypted_on_their_way(run, tmp_path, relayed):
    secret = "".join(f"{number} is secret\n" for number in range(5000))
    (tmp_path / "in").write_text(secret)
    relayed.clear()
    run(
        "cp in out",
        "transfer_input_files = in\nencrypt_input_files = in\nencrypt_output_files = out",
    )
    assert (tmp_path / "out").read_text() == secret
    assert len(relayed) > 2 * len(secret) and b"is secret" not in relayed


def test_requests_to_s3_are_signed_for_the_jobs_region(run, tmp_path):
    pytest.importorskip("boto3")
    (tmp_path / "key").write_text("TESTKEY\n")
    keys = "aws_access_key_id_file = key\naws_secret_access_key_file = key\n"
    with web_server() as web:
        web.files = {"/data/a": b"1"}
        where = f"aws_endpoint_url = {web.url}\naws_region = eu-south-2\n"
        run("cp a b", f"{keys}{where}transfer_input_files = s3://data/a")
    [(_, signature)] = web.requests
    assert "/eu-south-2/s3/" in signature and (tmp_path / "b").read_text() == "1"


def test_a_plugin_that_outlasts_its_lifetime_holds_the_job(run, tmp_path):
    (tmp_path / "mine").write_text("#!/bin/sh\n[ $# = 1 ] || exec sleep 600")
    hold = run("true", "transfer_plugins = slow = mine\ntransfer_input_files = slow://x/a").hold
    assert hold.subcode == errno.ETIMEDOUT and "did not end within 1 s" in hold.reason


def test_a_silent_server_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    side = JobSide(tmp_path)
    (side.pool / "condor_config").write_text("URL_TRANSFER_ATTEMPTS = 1\nURL_TRANSFER_TIMEOUT = 1")
    try:
        with web_server() as web:
            web.troubles = ["hang"]
            hold = side.run(transfer=True, TransferInput=f"{web.url}/a").hold
    finally:
        side.close()
    assert "silent for 1 s" in hold.reason


def test_the_pause_between_tries_of_a_url_doubles(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(mover, "time", SimpleNamespace(sleep=(pauses := []).append))
    monkeypatch.setattr(mover, "random", SimpleNamespace(uniform=lambda a, b: (a + b) / 2))
    settings = read_settings(config_from_text("URL_TRANSFER_RETRY_DELAY = 3", "STARTER"))
    with web_server() as web:
        web.files, web.troubles = {"/a": b"1"}, [503, 503]
        move = Move(f"{web.url}/a", f"{tmp_path}/a")
        order = Order(False, [move], str(tmp_path), settings, {}, S3Access())
        assert mover._persist(Web(30), move, order) is None
    assert pauses == [3, 6]
