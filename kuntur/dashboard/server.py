"""Serves the page and its data on loopback, to those who have the token.

The token is in the address's fragment, which a browser sends to nobody, and comes back in a
header. A cookie would go to every other server on this machine too, whatever its port.
"""

import hmac
import json
import re
import secrets
from http import HTTPStatus
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl

from condorfiles.errors import FileError
from daemoncore.errors import PoolError
from daemoncore.wire.common_pb2 import JobId
from kuntur.dashboard.board import Board
from kuntur.dashboard.bounded import BoundedHandler, BoundedServer
from kuntur.dashboard.use import SPANS_SECONDS
from kuntur.dashboard.values import Json, text

# With any port, since ssh may forward another. Any other name could be a DNS rebinding.
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Refusal(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class Server(BoundedServer):
    def __init__(self, board: Board, port: int) -> None:
        self.board, self.token = board, secrets.token_urlsafe(32)
        self.static = {
            f"/{file.name}": (kind, file.read_bytes())
            for file in (files("kuntur.dashboard") / "static").iterdir()
            if (kind := _TYPES.get(file.name.rpartition(".")[2]))
        }
        self.static["/"] = self.static.pop("/index.html")
        super().__init__(("127.0.0.1", port), _Handler)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/#token={self.token}"


class _Handler(BoundedHandler):
    server: Server

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        try:
            hosts = self.headers.get_all("Host", [])
            if len(hosts) != 1 or not _OWN_HOST.fullmatch(hosts[0]):
                raise Refusal(HTTPStatus.MISDIRECTED_REQUEST, "use 127.0.0.1 or localhost.")
            if path in self.server.static:  # These say nothing of the pool.
                self._send(HTTPStatus.OK, *self.server.static[path])
                return
            self._check_token()
            with self.server.admitting(self.connection) as has_seat:
                if not has_seat:
                    raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "too many pages ask at once.")
                self._send_json(HTTPStatus.OK, self._answer(path, dict(parse_qsl(query))))
        except Refusal as refusal:
            self._send_json(refusal.status, {"error": text(str(refusal))})
        except (PoolError, FileError) as error:
            self._send_json(HTTPStatus.SERVICE_UNAVAILABLE, {"error": text(str(error))})

    def end_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        super().end_headers()

    def version_string(self) -> str:
        return "Kuntur"

    def log_message(self, format: str, *args: Any) -> None:
        """No log: a request may have a token in it, or text that steers a terminal."""

    def _check_token(self) -> None:
        given = self.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, f"Bearer {self.server.token}".encode()):
            message = "open the address that 'kuntur dashboard' has printed, with its token."
            raise Refusal(HTTPStatus.FORBIDDEN, message)

    def _answer(self, path: str, query: dict[str, str]) -> Json:
        board, found, missing = self.server.board, None, "there is no such page."
        if path == "/api/overview":
            spans = {str(seconds): seconds for seconds in SPANS_SECONDS}
            if (span := spans.get(query.get("span", "3600"))) is None:
                raise Refusal(HTTPStatus.BAD_REQUEST, f"span must be one of {', '.join(spans)}.")
            found = board.overview(span, query.get("filter", ""))
        elif path == "/api/machine":
            found, missing = board.machine(query.get("name", "")), "the pool has no such machine."
        elif path == "/api/job":
            schedd, _, job = query.get("id", "").strip().rpartition("#")
            if not (parts := re.fullmatch(r"([0-9]{1,15})(?:\.([0-9]{1,15}))?", job)):
                advice = "write a job's id as 12, 12.3 or SCHEDD#12.3."
                raise Refusal(HTTPStatus.BAD_REQUEST, advice)
            found = board.job(JobId(cluster=int(parts[1]), proc=int(parts[2] or 0)), schedd)
            missing = "there is no such job in the queue or in the history."
        if found is None:
            raise Refusal(HTTPStatus.NOT_FOUND, missing)
        return found

    def _send_json(self, status: HTTPStatus, value: Json) -> None:
        self._send(status, "application/json", json.dumps(value, separators=(",", ":")).encode())

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
