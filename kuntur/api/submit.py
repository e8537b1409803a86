"""Submit: a description as a mapping, and its queue statement."""

import os
import re
from collections.abc import Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classad import ClassAd, ExprTree
from classad.stored import unparse
from condorfiles.macros import (
    Assignment,
    Directive,
    Expander,
    Lines,
    Macro,
    escape_continuations,
    escape_dollars,
    statements,
)
from condorfiles.submit.batches import BatchReader
from condorfiles.submit.context import Report
from condorfiles.submit.queueing import QUEUE
from kuntur.api.errors import RequestError, UnsupportedError, no_attribute, translated, warn
from kuntur.api.opting_in import PYTHON_VARIABLE
from kuntur.api.settings import current_config
from kuntur.api.submission import own_context

SOURCE = "Submit"  # What messages call the text. Their line numbers are those of `str(submit)`.

_NAME = re.compile(r"\+?[A-Za-z0-9_./-]+")
_OPEN_LIST = re.compile(r"(?is)(.*[\s,])?(in|from|matching)\b[^(]*(?<!\$)\((.*[^)])?")
_FIRST_JOB = dict.fromkeys(("process", "procid", "step", "row", "itemindex"), "0")
_FIRST_JOB |= {"cluster": "1", "clusterid": "1"}
_BY_PYTHON = 2  # A JobSubmitMethod. Those below 100 are HTCondor's to give.
_LACKING = "from_dag_options jobs procs"


class Submit(MutableMapping[str, str]):
    """Submit commands by name, in any case. `+Name` and `MY.Name` are the same key."""

    def __init__(
        self, input: Mapping[str, Any] | str | None = None, queue: str | None = None, **kwargs: Any
    ) -> None:
        self._commands: dict[str, tuple[str, str]] = {}  # The spelling and the text, by key.
        self._queue = ""  # What follows the word, with the lines of a list.
        self._method = _BY_PYTHON
        if isinstance(input, str):
            with translated():
                self._read(input)
        elif isinstance(input, Mapping):
            self.update(input)
        elif input is not None:
            raise TypeError(f"input must be a dict, a string or None, not {type(input).__name__}")
        self.update(kwargs)
        if queue is not None:
            self.setQArgs(queue)

    def __getitem__(self, key: str) -> str:
        if found := self._commands.get(plain_name(key).lower()):
            return found[1]
        raise KeyError(key)

    def __setitem__(self, key: str, value: Any) -> None:
        name = plain_name(key)
        if name.lower() == "queue":
            raise RequestError("'queue' is no command. Use setQArgs(), or submit(count=...).")
        if not _NAME.fullmatch(name):
            raise RequestError(
                f"{key!r} can't be a command's name. Use letters, digits, _ and dots."
            )
        name = self._commands.get(name.lower(), (name, ""))[0]
        self._commands[name.lower()] = name, value_text(key, value)

    def __delitem__(self, key: str) -> None:
        if self._commands.pop(plain_name(key).lower(), None) is None:
            raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self._commands.values())

    def __len__(self) -> int:
        return len(self._commands)

    def __copy__(self) -> "Submit":
        copy = Submit(self, self._queue)
        copy._method = self._method
        return copy

    def __str__(self) -> str:
        return text_of(self, self._queue)

    def __repr__(self) -> str:
        return f"Submit({str(self)!r})"

    def expand(self, attr: str) -> str:
        """A command's text, with its macros replaced as for job 1.0."""
        text = self[attr]
        known = _FIRST_JOB | {key: text for key, (_, text) in self._commands.items()}
        with translated():
            return Expander({key: Macro(text) for key, text in known.items()}.get).expand(text)

    def getQArgs(self) -> str:
        """What follows the word `queue` on its line."""
        return self._queue.partition("\n")[0]

    def setQArgs(self, args: str) -> None:
        self._queue = queue_arguments(args)

    def itemdata(self, qargs: str | None = None) -> Iterator[dict[str, str]] | None:
        """The queue statement's items, or those of `qargs`. None if it is only a count."""
        arguments = self._queue if qargs is None else queue_arguments(qargs)
        with translated():
            context = own_context(current_config("SUBMIT"), warn)
            reader = BatchReader(context, Report(context), "", 0)
            reader.read(Lines(text_of(self, arguments), SOURCE))
        queue = reader.batches[0].queue
        if [item.text for item in queue.items] == [""]:
            return None
        names = queue.variables
        return (dict(zip(names, item.columns(len(names)), strict=True)) for item in queue.items)

    def getSubmitMethod(self) -> int:
        return self._method

    def setSubmitMethod(self, method_value: int = -1, allow_reserved_values: bool = False) -> None:
        """The jobs' JobSubmitMethod. With a negative one they have none."""
        if 0 <= method_value < 100 and not allow_reserved_values:
            raise RequestError("methods below 100 are reserved. Pass allow_reserved_values=True.")
        self._method = int(method_value)

    def issue_credentials(self) -> str | None:
        """Kuntur has no OAuth services, so there is never a URL to visit."""
        if self.get("use_oauth_services") or self.get("use_oauth_service"):
            raise UnsupportedError.of("use_oauth_services")
        return None

    @staticmethod
    def from_dag(
        filename: str | os.PathLike[str], options: Mapping[str, int | bool | str] = {}
    ) -> "Submit":
        """The job that runs a DAG. It writes FILE.condor.sub, as `condor_submit_dag` does."""
        from dagman.launch import manager_text
        from kuntur.api.dags import dag_options

        with translated():
            config, chosen = current_config("SUBMIT"), dag_options(options)
            manager = Submit(manager_text([os.fspath(filename)], chosen, config, warn))
        if python := os.environ.get(PYTHON_VARIABLE):  # The program's own may not have Kuntur.
            manager["executable"] = escape_dollars(python)
        return manager

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise no_attribute(self, name, _LACKING)

    def _read(self, text: str) -> None:
        macros: dict[str, Macro] = {}
        expander = Expander(macros.get, folder=Path.cwd())
        for statement in statements(Lines(text, SOURCE), expander, warn):
            if isinstance(statement, Directive):
                self._read_queue(statement)
                return
            self._assign(statement, expander, macros)

    def _assign(self, assignment: Assignment, expander: Expander, macros: dict[str, Macro]) -> None:
        key = plain_name(assignment.name).lower()
        macros[key] = expander.redefine(key, assignment.text, assignment.place)
        self[assignment.name] = macros[key].text

    def _read_queue(self, statement: Directive) -> None:
        if not (found := QUEUE.fullmatch(statement.text)):
            problem = f"'{statement.text[:60]}' is neither 'name = value' nor a queue statement."
            raise RequestError(f"{statement.place}: {problem}")
        rows = [found[1] or ""]
        if _OPEN_LIST.fullmatch(rows[0]):
            for line in statement.lines:
                rows.append(line.text)
                if line.text.startswith(")"):
                    break
        self._queue = "\n".join(rows)
        if more := next(statement.lines, None):
            warn(f"{more.place}: a Submit ends at its first queue statement. The rest is dropped.")


def plain_name(key: str) -> str:
    if not isinstance(key, str):
        raise TypeError(f"a command's name is a string, not {type(key).__name__}")
    return f"MY.{key[1:].strip()}" if key.startswith("+") else key.strip()


def value_text(key: str, value: object) -> str:
    if isinstance(value, ClassAd):
        return repr(value)
    if isinstance(value, ExprTree):
        return unparse(value, old=True)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if not isinstance(value, str | int | float):
        raise TypeError(f"{key} takes a string, a number or a path, not {type(value).__name__}")
    return str(value).strip()


def queue_arguments(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"a queue statement is a string, not {type(text).__name__}")
    found = QUEUE.fullmatch(text.strip())
    return (found[1] or "") if found else text.strip()


def text_of(commands: Mapping[str, str], queue: str) -> str:
    """A submit file in which no value can spill into the next command."""
    lines = []
    for name, text in commands.items():
        text = escape_continuations(text)
        if "\n" in text:
            tag = "end"
            while f"@{tag}" in text:
                tag += "_"
            lines.append(f"{name} @={tag}\n{text}\n@{tag}")
        else:
            lines.append(f"{name} = {text}")
    return "\n".join([*lines, f"queue {queue}".rstrip(), ""])
