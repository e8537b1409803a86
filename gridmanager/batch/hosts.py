"""Speaks to one host, by feeding host.sh and calls of its functions to a shell there."""

import math
import os
import re
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from enum import Enum
from functools import cache
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from gridmanager.batch.adapter import Task
from gridmanager.batch.commands import Outcome
from gridmanager.batch.script import NODE_SCRIPT, Exit, command_script, read_exit

GRACE_SECONDS = 30  # From SIGTERM to SIGKILL.

_DONE = "\nkuntur-done\n"
_LINE = re.compile(r"^kuntur-node (\S+) (void|running|ended) (-?[0-9]+) (\S+) (.*)$", re.MULTILINE)
_STOPS = {"time": "it reached its time limit", "cancelled": "cancelled"}


class Life(Enum):
    VOID = "void"  # It has not started, and now never will.
    RUNNING = "running"
    ENDED = "ended"


class Node(NamedTuple):
    life: Life
    started_at: float  # By this machine's clock.
    exit: Exit


@cache
def _functions() -> str:
    return Path(__file__).with_name("host.sh").read_text()


class Host:
    def __init__(self, root: str, shell: Callable[[bytes], Awaitable[Outcome]]) -> None:
        """`root` is a word of shell for the nodes' folder. `shell` runs a script on the host."""
        self._root = root
        self._shell = shell

    async def _call(self, calls: Sequence[str]) -> Outcome:
        body = "".join(f"({call}) || exit\n" for call in calls)
        # In braces, a script that is cut short does nothing.
        script = f"{{\nroot={self._root}\n{_functions()}\n{body}printf %s '{_DONE}'\n}}\n"
        outcome = (await self._shell(os.fsencode(script))).check()
        if _DONE not in outcome.stdout:
            raise outcome.unexpected()
        return outcome

    async def greet(self) -> None:
        await self._call(['umask 077; mkdir -p "$root"'])

    async def start(self, task: Task, names: Sequence[str]) -> None:
        files = {
            "host.sh": _functions(),
            "node.sh": NODE_SCRIPT,
            "command.sh": command_script(task, take_secret=True),
            "secret": task.secret,
        }
        puts = "; ".join(f"put {name} {quote(text)}" for name, text in files.items())
        launch = f"launch {math.ceil(task.seconds)} {GRACE_SECONDS}"
        await self._call([f"enter {name}; {puts}; {launch}" for name in names])

    async def look(self, names: Collection[str], stopping: Collection[str]) -> dict[str, Node]:
        """A node that has not started by now never will."""
        calls = [f"stop {name}" for name in stopping] + [f"report {name}" for name in names]
        outcome = await self._call(calls)
        nodes = {
            name: Node(Life(life), time.time() - int(age), _exit(stopped, text))
            for name, life, age, stopped, text in _LINE.findall(outcome.stdout)
        }
        if nodes.keys() != set(names):
            raise outcome.unexpected()
        return nodes

    async def last_words(self, name: str, last_bytes: int) -> str:
        outcome = await self._call([f"words {name} {last_bytes}"])
        return outcome.stdout.partition("kuntur-words\n")[2].rpartition(_DONE)[0]

    async def forget(self, names: Collection[str]) -> None:
        await self._call([f"forget {name}" for name in names])


def _exit(stopped: str, text: str) -> Exit:
    if stopped in _STOPS:
        return Exit(_STOPS[stopped])
    return read_exit(text) or Exit("it was ended from outside, or its host has restarted")
