"""`kuntur dashboard`: serves a read-only web page about the pool until it is stopped."""

import signal
import sys
import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue

from kuntur.cli.entry import CommandError
from kuntur.cli.flags import Flag, Usage
from kuntur.cli.pool_flags import POOL, SCHEDD_NAME
from kuntur.cli.settings import command_config

_ONLY = SCHEDD_NAME._replace(help="Show only this schedd's jobs, and not those of all")

USAGE = Usage(
    "kuntur dashboard",
    "[--port PORT] [--pool HOST[:PORT]] [--name NAME]",
    "Serves a read-only web page about the pool on this machine's loopback, until Ctrl-C.\n"
    "It prints the page's address. Whoever has that sees what you may see.",
    [Flag("por|t", "Listen on this port. By default, on a free one", ("PORT",)), POOL, _ONLY],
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

    failures = SimpleQueue[Exception]()
    spawn = partial(_spawn, failures)
    board = Board(command_config(), line.value("pool"), line.value("name"), spawn)
    try:
        server = Server(board, port)
    except OSError as error:
        raise CommandError(
            f"can't listen on port {port}: {error.strerror}. Give --port another, or leave it out."
        ) from None
    board.start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    port = server.server_address[1]
    try:
        print(server.url, flush=True)
        print(
            "Open that address in a browser, and keep it to yourself. Ctrl-C stops the dashboard.\n"
            f"From another machine, first run: ssh -L {port}:127.0.0.1:{port} THIS-MACHINE",
            file=sys.stderr,
        )
        spawn(server.serve_forever)
        raise failures.get()
    except KeyboardInterrupt:
        return 0


def _spawn(failures: SimpleQueue[Exception], task: Callable[[], None]) -> None:
    """A page that went on without one of its threads would show old news as fresh."""

    def attend() -> None:
        try:
            task()
        except Exception as error:
            failures.put(error)

    threading.Thread(target=attend, daemon=True).start()
