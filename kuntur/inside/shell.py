"""Joins this command's input, or its terminal, to a shell beside a job."""

import os
import select
import signal
import sys
import termios
import tty
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from threading import Thread

from daemoncore.clients.schedd import ScheddClient
from daemoncore.visiting import CHUNK_BYTES
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.visits_pb2 import ShellOrder, Visit, VisitOrder, WindowSize
from kuntur.cli.interrupts import heed_terminations
from kuntur.inside.visit import Visitor

SHELLS = ("/bin/bash", "/bin/sh")


def attach(
    schedd: ScheddClient,
    job: JobId,
    command: str = "",
    *,
    shells: Sequence[str] = SHELLS,
    force_terminal: bool = False,
    retry: bool = False,
    on_entered: Callable[[], None] = lambda: None,
) -> int:
    """Returns the shell's exit status."""
    order = ShellOrder(shells=map(os.fsencode, shells), command=os.fsencode(command))
    if force_terminal or (os.isatty(0) and not command):
        order.window.CopyFrom(_window())
        order.terminal_type = os.environb.get(b"TERM", b"")
    visitor = Visitor(schedd, VisitOrder(job=job, shell=order))

    def on_opened() -> None:
        on_entered()
        if order.HasField("window") and os.isatty(0):
            if not command:
                print(f"You are in job {job.cluster}.{job.proc}.", file=sys.stderr)
            stack.callback(_restore, termios.tcgetattr(0))
            tty.setraw(0, termios.TCSADRAIN)
            signal.signal(signal.SIGWINCH, lambda *_: visitor.say(Visit(window=_window())))
            visitor.say(Visit(window=_window()))  # It may have changed while we waited.
        Thread(target=_pass_input, args=[visitor], daemon=True).start()

    heed_terminations()  # They must not leave the terminal raw.
    with ExitStack() as stack:
        return visitor.run(retry=retry, on_opened=on_opened)


def _pass_input(visitor: Visitor) -> None:
    with suppress(OSError):
        while select.select([0], [], []) and (data := os.read(0, CHUNK_BYTES)):
            visitor.say(Visit(input=data))
    visitor.say(Visit(input=b""))


def _window() -> WindowSize:
    rows, columns = termios.tcgetwinsize(0) if os.isatty(0) else (0, 0)
    return WindowSize(rows=rows or 24, columns=columns or 80)


def _restore(modes: "termios._AttrReturn") -> None:
    with suppress(termios.error):  # The terminal may be gone.
        termios.tcsetattr(0, termios.TCSADRAIN, modes)
