"""What pilots and grid jobs ask of another batch system.

A task is known by its tag, which the caller chooses and stores before it submits. So after a
crash, or a submission with no answer, a poll tells whether the task exists.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Protocol

from daemoncore.errors import PoolError


class SiteError(PoolError):
    """A command failed, hung or printed something unexpected. Nothing follows about any task."""


class RejectedError(SiteError):
    """The site has certainly not taken the task, and would not take it if asked again."""


class State(Enum):
    QUEUED = "queued"
    HELD = "held"
    RUNNING = "running"
    ENDED = "ended"


@dataclass(frozen=True)
class Task:
    """One allocation, which runs `command` once on each of its nodes."""

    tag: str  # Lower-case letters, digits and hyphens, and never used again.
    command: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    # Reaches each node's standard input, and no command line. In place of `stdin`.
    secret: str = field(default="", repr=False)
    nodes: int = 1
    # For each node. 0 leaves it to the site.
    cpus: int = 0
    memory_mib: int = 0
    gpus: int = 0
    seconds: float = 0
    # For sites that share this machine's files. Without them, the adapter keeps the output.
    folder: Path | None = None
    stdin: Path | None = None
    stdout: Path | None = None
    stderr: Path | None = None
    queue: str = ""  # As a Slurm partition is.
    project: str = ""  # The account to charge.
    options: Sequence[str] = ()  # Further arguments for the site's submit command.


@dataclass(frozen=True)
class Report:
    id: str  # The site's own name for the task.
    state: State
    reason: str = ""  # Why it waits, is held or has failed, in the site's words.
    started_at: float | None = None
    ends_at: float | None = None  # When the site will end it, or when it ended.
    # Once it has ended, one is set if the command itself ended. Neither is if the site ended it.
    exit_code: int | None = None
    exit_signal: int | None = None


class Adapter(Protocol):
    """Each method raises SiteError, and none blocks the event loop or waits for ever."""

    async def submit(self, task: Task) -> str:
        """Returns the site's id. After any error but RejectedError, the task may exist."""

    async def poll(self, tags: Collection[str]) -> dict[str, Report]:
        """All tags in one go. One is left out only if the site certainly has no such task.

        A task that has ended is reported until it is forgotten, also to a new adapter.
        """

    async def cancel(self, tags: Collection[str]) -> None:
        """A task that is unknown or has ended is no error. A poll tells when it has ended."""

    async def last_words(self, tag: str) -> str:
        """The end of what the task printed, if the adapter has it. It raises nothing."""

    async def forget(self, tags: Collection[str]) -> None:
        """Removes what is kept of tasks that have ended."""
