"""Reads a description's statements, and keeps what each `queue` among them sees."""

import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from condorfiles.errors import Place
from condorfiles.macros import Assignment, Directive, Expander, Line, Lines, Macro, statements
from condorfiles.submit.context import Context, Report, SubmitError
from condorfiles.submit.nodes import NODE_MARK
from condorfiles.submit.queueing import QUEUE, Queue, read_queue
from condorfiles.submit.table import COMMANDS, SPELLINGS
from condorfiles.submit.values import nearest
from condorfiles.version import CONDOR_PLATFORM, CONDOR_VERSION

ATTRIBUTE_PREFIX = "my."
REQUEST_PREFIX = "request_"

_FROM_CONFIG = ("ARCH", "OPSYS", "OPSYSANDVER", "OPSYSMAJORVER", "OPSYSVER", "SPOOL")
_DAG_OPENINGS = ("JOB", "SUBDAG", "SPLICE", "SUBMIT-DESCRIPTION")
_NODE = Macro(NODE_MARK)


class Batch(NamedTuple):
    """The jobs of one `queue` statement. Keys are in lower case, and `+x` is `my.x`."""

    macros: Mapping[str, Macro]
    spellings: Mapping[str, str]
    queue: Queue


class BatchReader:
    def __init__(self, context: Context, report: Report, file_name: str, now: float) -> None:
        self.batches: list[Batch] = []
        self._context = context
        self._report = report
        self._macros = _built_in_macros(context, file_name, now)
        self._spellings: dict[str, str] = {}
        self._assigned: dict[str, Place] = {}
        self._used: set[str] = set()
        self._after_last_queue: Assignment | None = None
        self._expander = Expander(
            self._lookup,
            context.environ,
            on_undefined=report.undefined_macro,
            folder=context.folder,
        )

    def read(self, lines: Lines, append: Iterable[str | Line] = ()) -> None:
        for statement in statements(lines, self._expander, self._context.warn):
            if isinstance(statement, Assignment):
                self._assign(statement)
                self._after_last_queue = self._after_last_queue or statement
            elif found := QUEUE.fullmatch(statement.text):
                self._queue(found[1] or "", statement, append)
                self._after_last_queue = None
            else:
                raise _not_a_statement(statement)

    def warn_of_unused_lines(self, used_by_jobs: set[str]) -> None:
        if late := self._after_last_queue:
            message = f"{late.name} is set after the last queue statement, so no job gets it."
            self._report.warn(late.place, message, late.place)
        used = self._used | used_by_jobs
        for key, place in self._assigned.items():
            if key in used or key in SPELLINGS or key.startswith(ATTRIBUTE_PREFIX):
                continue
            name = self._spellings[key]
            if near := nearest(name, COMMANDS):
                message = f"unknown command '{name}'. Did you mean '{near}'?"
            else:
                message = f"'{name}' is not a command, and nothing uses it as $({name})."
            self._report.warn(place, message, place)

    def _lookup(self, key: str) -> Macro | None:
        self._used.add(key)
        return self._macros.get(key)

    def _assign(self, assignment: Assignment) -> None:
        name, text, place = assignment
        if name.startswith("+"):
            name = f"MY.{name[1:]}"
        key = name.lower()
        if key == "queue":
            raise SubmitError(f"queue takes no '='. Write 'queue {text}'.", place)
        _check_name(name, place)
        self._macros[key] = self._expander.redefine(key, text, place)
        self._spellings[key] = name
        self._assigned[key] = place

    def _queue(self, arguments: str, statement: Directive, append: Iterable[str | Line]) -> None:
        """The appended lines go on a copy, so that each queue statement gets them once."""
        own, self._macros = self._macros, dict(self._macros)
        for line in append:
            self.read(added(line, "-append"))
        queue = read_queue(
            arguments, statement.place, statement.lines, self._expander, self._report
        )
        for variable in queue.variables:
            _check_name(variable, queue.place)
            self._spellings[variable.lower()] = variable
        quiet = Expander(self._macros.get, self._context.environ, folder=self._context.folder)
        universe = quiet.value("universe") or quiet.value("jobuniverse")
        if (universe or self._context.config.text("DEFAULT_UNIVERSE")).lower() == "parallel":
            self._macros.setdefault("node", _NODE)
        self.batches.append(Batch(self._macros, self._spellings, queue))
        self._macros = own


def added(line: str | Line, source: str) -> Lines:
    """A line from outside the description. It may know its own place."""
    return Lines(line, Place(source)) if isinstance(line, str) else Lines(*line)


def _check_name(name: str, place: Place) -> None:
    for prefix in (ATTRIBUTE_PREFIX, REQUEST_PREFIX):
        rest = name[len(prefix) :]
        if name.lower().startswith(prefix) and not (rest.isascii() and rest.isidentifier()):
            raise SubmitError(
                f"'{rest}' can't be an attribute's name. Use letters, digits and _, "
                "and start with a letter.",
                place,
            )
    if name.lower() in ("my.clusterid", "my.procid"):
        raise SubmitError(f"{name[3:]} is part of the job's id, and can't be set.", place)


def _not_a_statement(statement: Directive) -> SubmitError:
    word, *rest = statement.text.split(None, 1)
    name = word.rstrip(":")
    if name.lower() == "use":
        message = "Kuntur has no submit templates. Put those lines in a file and include it."
    elif rest and (name.lower() in SPELLINGS or name.startswith("+")):
        message = f"'=' is missing. Write '{name} = {rest[0].lstrip(': ')}'."
    elif rest and word.upper() in _DAG_OPENINGS:
        message = f"'{word}' is a DAG's statement. If this is a DAG, give it to condor_submit_dag."
    elif nearest(name, ["queue"]):
        message = f"'{word}' is not a statement. Did you mean 'queue'?"
    else:
        message = f"'{statement.text[:60]}' is neither 'name = value' nor a queue statement."
    return SubmitError(message, statement.place)


def _built_in_macros(context: Context, file_name: str, now: float) -> dict[str, Macro]:
    today = time.localtime(now)
    values = {name.lower(): context.config.text(name) for name in _FROM_CONFIG} | {
        "submit_file": file_name,
        "submit_time": str(int(now)),
        "year": str(today.tm_year),
        "month": f"{today.tm_mon:02}",
        "day": f"{today.tm_mday:02}",
        "islinux": "1",
        "iswindows": "0",
        "condorversion": CONDOR_VERSION,
        "condorplatform": CONDOR_PLATFORM,
    }
    values |= context.macros
    return {key.lower(): Macro(text, literal=True) for key, text in values.items()}
