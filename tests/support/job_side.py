"""A real starter and a real shadow, under stand-ins for the startd and the schedd."""

import itertools
import os
import queue
import secrets
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
import psutil
import pytest
import warm

from classad import ClassAd
from classad.packing import pack
from condorfiles.arguments import join_arguments
from daemoncore.identity.authority import Authority
from daemoncore.transfer.bulk import BULK_SUFFIX
from daemoncore.wire.channel import LOCAL_SCHEME, serialize
from daemoncore.wire.common_pb2 import JobAd
from daemoncore.wire.lifeline_pb2 import FromChild, Login, ToChild
from daemoncore.wire.run_pb2 import Run, ShadowRoute, StopRun
from daemoncore.wire.shadows_pb2 import Delivery, Expect, FromShadowBatch, Outputs, ToShadowBatch
from daemoncore.wire.starters_pb2 import Begin, FromStarterBatch, ScheddRoute, ToStarterBatch
from launcher.leftovers import end_leftovers

PATIENCE_SECONDS = 30


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Parent:
    """Starts one daemon, and serves its stream."""

    def __init__(self, role, folder, login, heard_type, said_type):
        self.process = None
        self.address = ""
        self.grants_turns = True
        self._role, self._folder, self._login, self._said_type = role, folder, login, said_type
        self._heard = []
        self._to_say = queue.Queue()
        self._news = threading.Condition()
        self._server = grpc.server(ThreadPoolExecutor(8))
        handler = grpc.stream_stream_rpc_method_handler(
            self._serve, heard_type.FromString, serialize
        )
        service = f"kuntur.{role.capitalize()}s"
        self._server.add_generic_rpc_handlers(
            (grpc.method_handlers_generic_handler(service, {"Serve": handler}),)
        )
        address = f"{LOCAL_SCHEME}test-{secrets.token_hex(8)}"
        login.addresses["startd" if role == "starter" else "schedd"] = address
        self._server.add_insecure_port(address)
        self._server.start()

    def start(self):
        self._heard, self._to_say = [], queue.Queue()
        self._lifeline, theirs = socket.socketpair()
        self._lifeline.settimeout(PATIENCE_SECONDS)
        environment = {**os.environ, "CONDOR_CONFIG": str(self._folder / "condor_config")}
        with theirs:
            command = [sys.executable, "-P", "-m", self._role, "ann"]
            self.process = warm.Process(command, os.getcwd(), environment, [theirs.fileno(), 1, 2])
        self.tell(ToChild(login=self._login))
        with self._lifeline.makefile("rb") as replies:
            reply = FromChild.FromString(replies.read(int.from_bytes(replies.read(4))))
        assert reply.HasField("ready"), reply
        self.address = reply.ready.address

    def tell(self, message):
        data = message.SerializeToString()
        self._lifeline.sendall(len(data).to_bytes(4) + data)

    def say(self, **item):
        if not self.process:
            self.start()
        self._to_say.put(self._said_type(items=[item]))

    def hang_up(self):
        self._to_say.put(None)

    def heard(self, kind):
        return [getattr(item, kind) for item in self._heard if item.HasField(kind)]

    def hear(self, kind, **fields):
        def matches():
            return [
                each
                for each in self.heard(kind)
                if all(getattr(each, name) == value for name, value in fields.items())
            ]

        with self._news:
            found = self._news.wait_for(matches, PATIENCE_SECONDS)
        assert len(found) == 1, f"expected one {kind} with {fields} among {self._heard}"
        return found[0]

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self._lifeline.close()
            self.process = None
            self.hang_up()

    def close(self):
        self.kill()
        self._server.stop(None).wait()

    def _serve(self, batches, _context):
        def listen(heard):
            with suppress(grpc.RpcError):
                for batch in batches:
                    for item in batch.items:
                        if self.grants_turns and item.WhichOneof("kind") == "ask_turn":
                            self.say(turn_granted=item.ask_turn.id)
                    with self._news:
                        heard.extend(batch.items)
                        self._news.notify_all()

        threading.Thread(target=listen, args=[self._heard], daemon=True).start()
        yield from iter(self._to_say.get, None)


class Relay:
    """An HTTP CONNECT port that leads to the shadow of the moment."""

    def __init__(self, shadow):
        self._shadow = shadow
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                starter, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=[starter], daemon=True).start()

    def _relay(self, starter):
        with starter, socket.socket(socket.AF_UNIX) as shadow, suppress(OSError):
            starter.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            suffix = BULK_SUFFIX if BULK_SUFFIX.encode() in starter.recv(4096) else ""
            shadow.connect("\0" + self._shadow.address.removeprefix(LOCAL_SCHEME) + suffix)
            starter.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            back = threading.Thread(target=_copy, args=[shadow, starter], daemon=True)
            back.start()
            _copy(starter, shadow)
            back.join()


def _copy(source, sink):
    with suppress(OSError):
        while data := source.recv(2**18):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


class JobSide:
    """The daemons start when they are first told something."""

    def __init__(self, folder):
        self.pool = folder / ("a pool with a long naïve name " * 4).strip()
        self.work = folder / "work"
        self.execute = self.pool / "execute"
        self.state = self.pool / "private/starters/ann"
        for path in (self.pool / "log", self.pool / "private", self.execute, self.work):
            path.mkdir(parents=True)
        (self.pool / "condor_config").touch()
        login = Authority(self.pool / "private/credentials.json").daemon_login("shadow")
        self.authority_pem = login.authority_pem
        self.starter = Parent("starter", self.pool, Login(), FromStarterBatch, ToStarterBatch)
        self.shadow = Parent("shadow", self.pool, login, FromShadowBatch, ToShadowBatch)
        self.relay = Relay(self.shadow)
        self._numbers = itertools.count(1)

    def close(self):
        self.starter.close()
        self.shadow.close()
        self.relay.close()
        end_leftovers(self.state.parent)

    def write(self, name, text="", mode=0o644):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)
        return path

    def read(self, name):
        return (self.work / name).read_text()

    def files(self):
        paths = self.work.rglob("*")
        return sorted(str(path.relative_to(self.work)) for path in paths if not path.is_dir())

    def pid(self, name):
        """Waits for a job to write a process id to this file."""
        return int(until(lambda: (self.work / name).exists() and self.read(name)))

    def describe(self, script="true", *, transfer=False, lease_seconds=600, **attributes):
        """In a script, $WORK is the submit folder and `wait_for FILE` waits for a file in it."""
        preamble = (
            f'WORK="{self.work}"; wait_for() {{ until [ -e "$WORK/$1" ]; do sleep .02; done; }}'
        )
        cluster = {
            "Owner": "ann",
            "Iwd": str(self.work),
            "Cmd": "/bin/sh",
            "TransferExecutable": False,
        }
        own = {"Arguments": join_arguments(["-c", f"{preamble}; {script}"]), **attributes}
        return Run(
            id=f"run{next(self._numbers)}",
            job=JobAd(cluster=pack(ClassAd(cluster)), own=pack(ClassAd(own))),
            file_key=secrets.token_hex(8) if transfer else "",
            lease_seconds=lease_seconds,
        )

    def expect(self, run):
        self.shadow.say(expect=Expect(run_id=run.id, file_key=run.file_key, job=run.job))

    def route(self):
        route = ShadowRoute(address=self.relay.address, authority_pem=self.authority_pem)
        self.starter.say(route=ScheddRoute(schedd="here", route=route))

    def activate(self, run):
        slot = pack(ClassAd({"Cpus": 3}))
        self.starter.say(begin=Begin(run=run, schedd="here", slot_name="slot1_2@m", slot_ad=slot))

    def begin(self, script="true", **settings):
        run = self.describe(script, **settings)
        if run.file_key:
            self.expect(run)
            self.route()
        self.activate(run)
        return run

    def stop(self, run, grace_seconds):
        self.starter.say(stop=StopRun(run_id=run.id, grace_seconds=grace_seconds, reason="enough"))

    def ended(self, run):
        return self.starter.hear("ended", run_id=run.id)

    def post(self, **fields):
        number = next(self._numbers)
        self.shadow.say(deliver=Delivery(id=number, **fields))
        return number

    def deliver(self, **fields):
        return self.shadow.hear("delivered", id=self.post(**fields))

    def outputs(self, run):
        return Outputs(run_id=run.id, job=run.job, staged=self.ended(run).outputs)

    def run(self, script="true", **settings):
        """Runs a job to its end, and puts its outputs in place."""
        run = self.begin(script, **settings)
        if run.file_key:
            assert not self.deliver(outputs=self.outputs(run)).HasField("outputs_failed")
        return self.ended(run)


@pytest.fixture
def side(tmp_path):
    job_side = JobSide(tmp_path)
    yield job_side
    job_side.close()
