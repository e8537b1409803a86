"""Starts Kuntur's commands and daemons as forks of a process that has imported their code.

Loading is most of the time that they take in a test. The tests of starting, of stopping and of the
commands themselves start them as a user does. `warm_parent.py` is the other side.
"""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path

from warm_parent import NETWORK, QUERIES, ROOM_VARIABLE

from daemoncore.identity.authority import Authority

_READ_AT_START = ("PYTHON", "LANG", "LC_")  # By the interpreter.
_ONE_PARENT_EACH = threading.Lock()


def can_run(words, environ, only_queries=False):
    if only_queries or "PYTHONPATH" in environ:  # It may bring daemons other code.
        return words[0] in QUERIES
    return words[0] == "kuntur" or words[0].startswith("condor_")


def run(words, cwd, environ, seconds, **options):
    """Like `subprocess.run`, with no input and with the output captured as text."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        with open(os.devnull) as nothing:
            streams = [each.fileno() for each in (nothing, out, err)]
            process = Process(words, cwd, environ, streams, **options)
        try:
            status = process.wait(seconds)
        finally:
            process.kill()
        out.seek(0), err.seek(0)
        return subprocess.CompletedProcess(words, status, out.read(), err.read())


class Process:
    """`words` are a command's, or `python -P -m MODULE ...`. `user` is a pair of ids."""

    def __init__(self, words, cwd, environ, streams, python=sys.executable, user=None, net=NETWORK):
        self.args, self.returncode = words, None
        self._line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        at_start = frozenset(item for item in environ.items() if item[0].startswith(_READ_AT_START))
        with theirs, open(net) as network:  # A test may have entered a namespace.
            descriptors = [theirs.fileno(), network.fileno(), *streams]
            order = json.dumps([words, str(cwd), environ, user]).encode()
            with _ONE_PARENT_EACH:
                parent, _ = _parent(str(python), words[0] in QUERIES, at_start)
            socket.send_fds(parent, [order], descriptors)
        self.pid = int(self._line.recv(16))

    def poll(self, seconds=0):
        if self.returncode is None and _has_news(self._line, seconds):
            with self._line:
                self.returncode = int(self._line.recv(16))
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def kill(self):
        if self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)


def _has_news(line, seconds):
    poller = select.poll()
    poller.register(line, select.POLLIN)
    return poller.poll(None if seconds is None else 1000 * seconds)


@cache
def _papers():
    """A file with a daemon's certificate and key, and their authority's certificate."""
    with tempfile.TemporaryDirectory() as folder:
        login = Authority(Path(folder, "credentials")).daemon_login("schedd")
    file = tempfile.NamedTemporaryFile(buffering=0)  # noqa: SIM115  It goes when this process does.
    file.write(login.certificate_pem + login.certificate_key_pem + login.authority_pem)
    return file


@cache
def _parent(python, for_queries, at_start):
    """It ends when this process does. Queries have a small one, which forks faster."""
    program = Path(__file__).with_name("warm_parent.py")
    environ = dict(at_start) | {
        "GRPC_ENABLE_FORK_SUPPORT": "0",
        "GRPC_VERBOSITY": "NONE",
        ROOM_VARIABLE: " " * (2**13 + sum(map(len, [*os.environ, *os.environ.values()]))),
    }
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        kind = "queries" if for_queries else "everything"
        command = [python, "-P", program, kind, _papers().name]
        return ours, subprocess.Popen(
            command, stdin=theirs, stdout=subprocess.DEVNULL, cwd="/", env=environ
        )
