"""Runs the commands that tests use most in forks of a process that has imported them.

Loading is most of such a command's time. The tests of the commands themselves, and those of shared
pools, start them as a user does.
"""

import ctypes
import gc
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from importlib import import_module

_VERBS = "q history status submit userprio rm hold release qedit config_val on off reconfig"
NAMES = {f"condor_{verb}" for verb in _VERBS.split()}
_NETWORK = "/proc/thread-self/ns/net"  # A test may have entered a namespace.
_CLIENTS = ("session", "schedd", "collector", "accounts", "master", "connection")


def run(words, cwd, environ, seconds):
    ours, theirs = socket.socketpair()
    with ours, tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        with theirs, open(_NETWORK) as network:
            descriptors = [each.fileno() for each in (theirs, out, err, network)]
            socket.send_fds(_parent()[0], [b"!"], descriptors)
        ours.settimeout(seconds)
        ours.sendall(json.dumps([words, str(cwd), environ]).encode() + b"\n")
        status = int(ours.recv(16) or -1)  # Nothing comes after a traceback.
        out.seek(0), err.seek(0)
        return subprocess.CompletedProcess(words, status, out.read(), err.read())


@cache
def _parent():
    """It ends when this process does."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        command = [sys.executable, "-P", __file__]
        return ours, subprocess.Popen(command, stdin=theirs, stdout=subprocess.DEVNULL, cwd="/")


def _serve():
    mains = {name: import_module(f"kuntur.commands.{name}").main for name in (*NAMES, "kuntur")}
    for name in ("kuntur.commands.kuntur_down", *(f"daemoncore.clients.{c}" for c in _CLIENTS)):
        import_module(name)
    gc.freeze()
    line = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(line, 1, 4)[1]:
        if not os.fork():
            _be_a_command(mains, *descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


def _be_a_command(mains, caller, out, err, network):
    if not os.path.samestat(os.fstat(network), os.stat(_NETWORK)):
        assert ctypes.CDLL(None).setns(network, 0) == 0
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    sys.argv, cwd, environ = json.loads(os.fdopen(caller, closefd=False).readline())
    os.dup2(out, 1), os.dup2(err, 2), os.chdir(cwd)
    os.environ.clear(), os.environ.update(environ), time.tzset()
    status = mains[sys.argv[0]]()
    sys.stderr.flush()
    os.write(caller, str(status).encode())
    os._exit(0)


if __name__ == "__main__":
    _serve()
