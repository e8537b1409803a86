"""No client can use up the dashboard's server. No pool is needed."""

import select
import socket
import threading
from contextlib import ExitStack
from queue import SimpleQueue

import pytest
from browsing import Dashboard
from live_pool import soon
from pool_harness import DEADLINE

from kuntur.dashboard import bounded
from kuntur.dashboard.bounded import LONGEST_REQUEST_BYTES, MOST_CLIENTS
from kuntur.dashboard.server import Server


class SlowBoard:
    def __init__(self):
        self.asked, self.may_answer = SimpleQueue(), threading.Event()

    def overview(self, *_):
        return {}

    def job(self, *_):
        self.asked.put(None)
        self.may_answer.wait(DEADLINE)
        return {}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(bounded, "REQUEST_SECONDS", 10 * DEADLINE)
    with Server(SlowBoard(), 0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.board.may_answer.set()
        server.shutdown()


@pytest.fixture
def connect(server):
    with ExitStack() as stack:
        address = server.server_address
        yield lambda: stack.enter_context(socket.create_connection(address, DEADLINE))


def is_dropped(connection):
    try:
        return connection.recv(1) == b""
    except ConnectionError:
        return True


def ask_for_a_job(server, connection):
    headers = f"Host: localhost\r\nAuthorization: Bearer {server.token}"
    connection.sendall(f"GET /api/job?id=1 HTTP/1.0\r\n{headers}\r\n\r\n".encode())
    server.board.asked.get(timeout=DEADLINE)
    return connection


def test_silent_clients_have_few_threads_and_displace_only_one_another(server, connect):
    waiting = ask_for_a_job(server, connect())
    before = threading.active_count()
    silent = [connect() for _ in range(3 * MOST_CLIENTS)]
    assert Dashboard(None, server.url).get() == {}
    assert all(map(is_dropped, silent[:-MOST_CLIENTS]))
    soon(lambda: threading.active_count() <= before + MOST_CLIENTS)
    server.board.may_answer.set()
    assert waiting.makefile("rb").readline().split()[1] == b"200"


def test_pages_that_wait_for_a_daemon_are_bounded_too(server, connect):
    for _ in range(MOST_CLIENTS):
        ask_for_a_job(server, connect())
    page = Dashboard(None, server.url)
    response, body = page.request("/api/overview")
    assert response.status == 503 and b"too many" in body
    server.board.may_answer.set()
    soon(lambda: page.request("/api/overview")[0].status == 200)


def test_a_request_that_trickles_runs_out_of_time(connect, monkeypatch):
    monkeypatch.setattr(bounded, "REQUEST_SECONDS", 0.1)
    connection = connect()
    for _ in range(1000):
        if select.select([connection], [], [], 0.02)[0]:
            break
        connection.sendall(b"x")
    else:
        pytest.fail("it was never dropped")
    assert is_dropped(connection)


def test_a_request_that_is_too_long_is_dropped(connect):
    connection, header = connect(), b"Cookie: " + b"x" * (LONGEST_REQUEST_BYTES // 2) + b"\r\n"
    connection.sendall(b"GET / HTTP/1.0\r\n" + 2 * header)
    assert is_dropped(connection)
