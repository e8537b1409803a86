"""`kuntur dashboard`: serves a read-only web page about the pool until it is stopped."""

import signal
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue

from daemoncore.clients.session import Session
from kuntur.cli.entry import CommandError
from kuntur.cli.flags import Flag, Usage
from kuntur.cli.pool_flags import POOL, SCHEDD_NAME
from kuntur.cli.settings import command_config

USAGE = Usage(
    "kuntur dashboard",
    "[--port PORT] [--pool HOST[:PORT]] [--name NAME]",
    "Serves a read-only web page about the pool on this machine's loopback, until Ctrl-C.\n"
    "It prints the page's address. Whoever has that sees what you may see.",
    [Flag("por|t", "Listen on this port. By default, on a free one", ("PORT",)), POOL, SCHEDD_NAME],
    "kuntur dashboard --port 8618",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if line.words:
        raise USAGE.error(f"unexpected '{line.words[0]}'.")
    if (port := line.integer("port") or 0) > 65535:
        raise CommandError(f"--port needs a number up to 65535, not {port}.")
    from kuntur.dashboard.board import Board
    from kuntur.dashboard.server import Server

    config = command_config()
    Session(config, line.value("pool"))  # With no pool to show, say so here.
    board = Board(config, line.value("pool"), line.value("name"))
    try:
        server = Server(board, port)
    except OSError as error:
        raise CommandError(
            f"can't listen on port {port}: {error.strerror}. Give --port another, or leave it out."
        ) from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    port = server.server_address[1]
    try:
        print(server.url, flush=True)
        print(
            "Open that address in a browser, and keep it to yourself. Ctrl-C stops the dashboard.\n"
            f"From another machine, first run: ssh -L {port}:127.0.0.1:{port} THIS-MACHINE",
            file=sys.stderr,
        )
        raise _first_failure([server.serve_forever, *(source.run for source in board.sources)])
    except KeyboardInterrupt:
        return 0


def _first_failure(tasks: list[Callable[[], None]]) -> Exception:
    """Runs each in a thread. A page that went on without one would show old news as fresh."""
    failures = SimpleQueue[Exception]()

    def attend(task: Callable[[], None]) -> None:
        try:
            task()
        except Exception as error:
            failures.put(error)

    for task in tasks:
        threading.Thread(target=attend, args=[task], daemon=True).start()
    return failures.get()
