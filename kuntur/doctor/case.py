"""What the checks know of the pool, what they report, and how none of them can hang."""

import os
import shlex
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple, TypeVar

from condorfiles.config import Config
from condorfiles.config.loading import root_file
from daemoncore.clients.session import Session
from daemoncore.folder import PoolFolder
from daemoncore.logs import log_path
from daemoncore.wire.lifeline_pb2 import Login

_Result = TypeVar("_Result")


class Verdict(Enum):
    OK = "ok"
    SKIPPED = "skipped"
    WARNING = "WARNING"
    ERROR = "ERROR"


class Finding(NamedTuple):
    verdict: Verdict
    text: str
    remedy: str = ""  # Empty if the text has it.


def ok(text: str) -> Finding:
    return Finding(Verdict.OK, text)


def skipped(text: str) -> Finding:
    return Finding(Verdict.SKIPPED, text)


def warning(text: str, remedy: str = "") -> Finding:
    return Finding(Verdict.WARNING, text, remedy)


def error(text: str, remedy: str = "") -> Finding:
    return Finding(Verdict.ERROR, text, remedy)


@dataclass
class Case:
    """The check of the daemons fills in the fields that have defaults, for the later checks."""

    config: Config  # The master's view.
    tool_config: Config
    patience_seconds: float
    is_stopped: bool = False
    login: Login | None = None
    session: Session | None = None  # Only if a collector answers.

    @property
    def folder(self) -> PoolFolder:
        return PoolFolder.of(self.config)

    @property
    def token_file(self) -> str:
        """With one, the pool is elsewhere, and this machine need have no part in it."""
        return self.tool_config.text("TOKEN_FILE")

    def path(self, knob: str) -> Path:
        return self.folder.path / self.config.path(knob)

    def log(self, role: str) -> Path:
        return log_path(self.path("LOG"), role)

    def kuntur(self, verb: str) -> str:
        return f"kuntur {verb} --dir {shlex.quote(str(self.folder.path))}"

    def ask(self, question: Callable[[], _Result]) -> _Result:
        return within(self.patience_seconds, question)


def aimed(config: Config, command: str) -> str:
    """A `condor_*` command has no --dir, and must not reach another pool than the checked one."""
    root = config.root or PoolFolder.of(config).config
    if root == root_file(os.environ):
        return command
    return f"CONDOR_CONFIG={shlex.quote(str(root))} {command}"


def within(seconds: float, work: Callable[[], _Result]) -> _Result:
    """Raises TimeoutError. A hung mount or name server can't be interrupted, only left behind."""
    outcome = Future[_Result]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as failure:
            outcome.set_exception(failure)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def sentence(failure: Exception) -> str:
    """The project's messages are worded to follow 'ERROR: '."""
    text = str(failure)
    is_word = text.partition(" ")[0].replace("'", "").isalpha()  # And not a path or a knob.
    return text[:1].upper() + text[1:] if is_word else text
