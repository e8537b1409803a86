"""The process that `warm.py` asks for forks. A fork gets all that a new program would be given."""

import atexit
import ctypes
import gc
import json
import os
import pkgutil
import runpy
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from launcher.status import Status
from master.disguise import close_all_but, show

NETWORK = "/proc/thread-self/ns/net"
ROOM_VARIABLE = "ROOM"  # For a fork's own environment, which tests read in /proc.
_VERBS = "q history status submit userprio rm hold release qedit config_val on off reconfig"
QUERIES = {f"condor_{verb}" for verb in _VERBS.split()}

_CLIENTS = ("session", "schedd", "collector", "accounts", "master", "connection")
_PACKAGES = ("classad", "condorfiles", "daemoncore", "kuntur.cli", "kuntur.commands", "master")
_DAEMONS = ("collector", "negotiator", "schedd", "shadow", "startd", "starter")
_SELDOM_USED = ("master.metrics.", "master.nursery", "startd.check", "starter.urls.")
_SET_DUMPABLE = 4
_libc = ctypes.CDLL(None)


def _load(kind):
    names = [f"kuntur.commands.{name}" for name in QUERIES]
    names += [f"daemoncore.clients.{name}" for name in _CLIENTS]
    if kind == "everything":
        names += ["kuntur.config_report", "kuntur.shared_pool"]
        for package in (*_PACKAGES, *_DAEMONS):
            found = pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
            names += [each.name for each in found if not each.name.startswith(_SELDOM_USED)]
    for name in names:
        if not name.endswith("__main__"):
            import_module(name)
    _fill_caches(kind)
    if kind == "everything":
        subprocess.Popen = _forking_masters(subprocess.Popen)
    gc.freeze()


def _fill_caches(kind):
    """What each process would otherwise work out at its first use."""
    from condorfiles.config import load_config

    _shake_hands(sys.argv[2])
    load_config(root=Path(os.devnull))
    if kind == "everything":
        from daemoncore.identity.authority import Authority
        from kuntur.config_report import examine

        with tempfile.TemporaryDirectory() as folder:
            (root := Path(folder, "config")).write_text("use ROLE : Personal\nUNKNOWN_KNOB = 1\n")
            examine(root)
            Authority(Path(folder, "credentials")).daemon_login("schedd")


def _shake_hands(papers):
    """OpenSSL looks its algorithms up at their first use."""
    client, server = map(ssl.SSLContext, (ssl.PROTOCOL_TLS_CLIENT, ssl.PROTOCOL_TLS_SERVER))
    client.check_hostname = False
    client.load_verify_locations(papers)
    server.load_cert_chain(papers)
    there, back = ssl.MemoryBIO(), ssl.MemoryBIO()
    for end in (client.wrap_bio(back, there), server.wrap_bio(there, back, True)) * 2:
        with suppress(ssl.SSLWantReadError):
            end.do_handshake()


def _serve():
    line, callers = socket.socket(fileno=os.dup(0)), {}

    def report_ends(*_):
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with suppress(OSError), callers.pop(ended[0]) as caller:
                    caller.send(str(os.waitstatus_to_exitcode(ended[1])).encode())

    signal.signal(signal.SIGCHLD, report_ends)
    while (request := socket.recv_fds(line, 2**17, 5))[0]:
        order, (caller, network, *streams), *_ = request
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        if not (pid := os.fork()):
            if not os.path.samestat(os.fstat(network), os.stat(NETWORK)):
                assert _libc.setns(network, 0) == 0
            words, cwd, environ, user = json.loads(order)
            _become(words, streams, cwd, environ, user and (*user, []))
        callers[pid] = socket.socket(fileno=caller)
        with suppress(OSError):
            callers[pid].send(str(pid).encode())
        for descriptor in (network, *streams):
            os.close(descriptor)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])


def _become(words, streams, cwd, environ, account, kept=()):
    status = 1
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        close_all_but(0, 1, 2, *kept)
        for number in kept:
            os.set_inheritable(number, True)
        os.environ.clear(), os.environ.update(environ), time.tzset()
        is_module = words[1:3] == ["-P", "-m"]
        _show(words if is_module else [sys.executable, words[0]], environ)
        os.chdir(cwd)
        if account:
            uid, gid, groups = account
            os.setgroups(groups), os.setgid(gid), os.setuid(uid)
            _libc.prctl(_SET_DUMPABLE, 1, 0, 0, 0)  # As after an exec.
        sys.argv = words[3:] if is_module else words
        if is_module:
            runpy.run_module(words[3], run_name="__main__", alter_sys=True)
            sys.exit()
        sys.exit(import_module(f"kuntur.commands.{words[0]}").main())
    except SystemExit as end:
        status = end.code or 0
        if isinstance(status, str):
            status = print(status, file=sys.stderr) or 1
        atexit._run_exitfuncs()
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush(), sys.stderr.flush()
        os._exit(status)


def _show(words, environ):
    status = Status.of("self")
    show(words, status.command_line_place)
    show([f"{name}={value}" for name, value in environ.items()], status.environment_place)


def _forking_masters(popen):
    """So that a command forks the master that it would have run."""

    class Popen(popen):
        def __init__(self, args, *more, **options):
            self._options = options
            super().__init__(args, *more, **options)

        def _execute_child(self, args, *more):
            if list(args[1:4]) != ["-P", "-m", "master"]:
                return super()._execute_child(args, *more)
            options = self._options
            self.pid = os.fork()
            if not self.pid:
                os.setsid()
                streams = [_number(options[name]) for name in ("stdin", "stdout", "stderr")]
                account = options.get("user") and [
                    options[name] for name in ("user", "group", "extra_groups")
                ]
                kept = options.get("pass_fds", ())
                _become(args, streams, options["cwd"], options["env"], account, kept)
            self._child_created = True
            return None

    return Popen


def _number(stream):
    if stream == subprocess.DEVNULL:
        return os.open(os.devnull, os.O_RDWR)
    return stream if isinstance(stream, int) else stream.fileno()


if __name__ == "__main__":
    gc.disable()
    _load(sys.argv[1])
    gc.set_threshold(50_000)
    gc.enable()
    _serve()
