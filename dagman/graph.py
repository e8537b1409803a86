"""A DAG as its files describe it."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from condorfiles.errors import FileError, Place
from condorfiles.macros import Line


class DagError(FileError):
    """The DAG can't be run."""


class When(Enum):
    PRE = "PRE"
    POST = "POST"
    HOLD = "HOLD"


class Script(NamedTuple):
    words: list[str]
    place: Place
    defer_status: int | None = None  # With it, the script is run again later.
    defer_seconds: int = 0
    debug_file: str = ""
    debug_streams: str = ""  # STDOUT, STDERR or ALL.


class Inline(NamedTuple):
    text: str
    start: Place


class Variable(NamedTuple):
    line: Line  # As a submit description would have it.
    is_appended: bool | None  # None leaves it to DAGMAN_DEFAULT_APPEND_VARS.


@dataclass(slots=True, eq=False)
class Node:
    name: str
    place: Place
    folder: str  # Absolute.
    file: str  # As written: a submit file, or a DAG file.
    inline: Inline | None = None
    is_subdag: bool = False
    is_noop: bool = False
    is_done: bool = False
    variables: tuple[Variable, ...] = ()
    scripts: dict[When, Script] = field(default_factory=dict)
    pre_skip: int | None = None
    retries: int = 0
    unless_exit: int | None = None
    abort_on: int | None = None
    abort_returns: int | None = None
    priority: int = 0
    category: str = ""
    inward: list["Link"] = field(default_factory=list)
    outward: list["Link"] = field(default_factory=list)

    @property
    def parents(self) -> list["Node"]:
        return list(dict.fromkeys(node for link in self.inward for node in link.parents))


@dataclass(slots=True, eq=False)
class Link:
    """One PARENT line. Kept whole, it costs the sum of its two sides and not their product."""

    parents: list[Node]
    children: list[Node]
    place: Place


class DotFile(NamedTuple):
    path: str
    updates: bool
    overwrites: bool
    header_path: str


class StatusFile(NamedTuple):
    path: str
    least_seconds: int
    always_updates: bool


@dataclass
class Dag:
    files: list[str]
    nodes: dict[str, Node] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    final: Node | None = None
    category_limits: dict[str, int] = field(default_factory=dict)
    dot_file: DotFile | None = None
    status_file: StatusFile | None = None
    config_file: str = ""
    job_attributes: list[str] = field(default_factory=list)  # The manager's, as NAME = VALUE.
    wanted_variables: list[str] = field(default_factory=list)
    set_variables: dict[str, str] = field(default_factory=dict)
