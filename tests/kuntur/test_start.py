import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HEAVY = {
    "asyncio",
    "calendar",
    "condorfiles.knobs.gathered",
    "dataclasses",
    "google.protobuf.descriptor_pb2",
    "google.protobuf.text_format",
    "grpc",
    "ipaddress",
    "lark",
    "logging",
    "queue",
    "rich",
}


def test_each_script_starts_the_command_of_its_name():
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    assert scripts == {name: f"kuntur.start:{name}" for name in scripts}
    assert all((ROOT / f"kuntur/commands/{name}.py").exists() for name in scripts)


@pytest.mark.parametrize("command", ["condor_q", "condor_q -af ProcId", "condor_status"])
def test_a_query_loads_no_heavy_module(module_pool, command):
    done = module_pool.attempt(f"env PYTHONPROFILEIMPORTTIME=1 {command}")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "ssl" in loaded
    assert not loaded & HEAVY


def test_protobuf_can_still_print_a_message():
    script = (
        "from kuntur.start import condor_version; condor_version();"
        "from daemoncore.wire.common_pb2 import JobId; print(JobId(proc=7));"
        "from google.protobuf.internal import python_message;"
        "python_message.GeneratedProtocolMessageType"
    )
    assert "proc: 7" in subprocess.check_output([sys.executable, "-c", script], text=True)


def after_a_command(before, after=""):
    script = f"import sys; from kuntur.start import condor_version as run\n{before}\nrun()\n{after}"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_a_module_that_was_put_off_works_however_it_is_imported():
    done = after_a_command(
        "",
        "import ipaddress; from base64 import b64encode; from calendar import *\n"
        "print(ipaddress.ip_address(1), b64encode(b'a'), isleap(2024), hasattr(ipaddress, 'no'))",
    )
    assert done.stdout.endswith("0.0.0.1 b'YQ==' True False\n")


def test_a_command_s_quick_end_waits_for_its_threads_and_exit_handlers():
    done = after_a_command(
        "import atexit, threading, kuntur.commands.condor_version as command\n"
        "def late(): threading.main_thread().join(); print('thread')\n"
        "def main():\n"
        "    atexit.register(print, 'handler', end=''); threading.Thread(target=late).start()\n"
        "    return 3\n"
        "command.main = main"
    )
    assert (done.returncode, done.stdout) == (3, "thread\nhandler")


def test_a_failure_after_a_command_is_not_hidden():
    assert after_a_command("", "1 / 0").returncode == 1


def test_an_exit_handler_from_before_the_command_runs():
    done = after_a_command("import atexit; atexit.register(print, 'as of a sitecustomize')")
    assert done.stdout.endswith("as of a sitecustomize\n")


def test_two_threads_that_need_a_module_at_once_load_it_once():
    script = """
import sys, threading
from kuntur.start import _load_on_first_use
_load_on_first_use("calendar")
import calendar
found = []
other = threading.Thread(target=lambda: found.append(calendar.Calendar))
def switch(_frame, event, function):
    if event == "c_return" and function == sys.modules.get:
        sys.setprofile(None)
        other.start()
        other.join(0.2)  # It is right for it to wait.
sys.setprofile(switch)
own = calendar.Calendar
other.join()
assert found == [own]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
