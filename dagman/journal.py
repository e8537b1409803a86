"""What a manager has decided, so that the next one goes on from there.

Each line is a JSON object. The first names the format and the manager job, and a node's last line
holds. A line is on disk before anything is done that rests on it.
"""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from condorfiles.errors import Place
from daemoncore import locks
from dagman.graph import DagError
from dagman.progress import DagStatus, Progress, Stage, Stop

FORMAT_VERSION = 1


@dataclass
class Past:
    manager: str = ""  # Its GlobalJobId.
    rescue_file: str = ""
    nodes: dict[str, Progress] = field(default_factory=dict)
    stop: Stop | None = None
    exit_code: int | None = None

    @property
    def was_cut_off(self) -> bool:
        return bool(self.manager) and self.exit_code is None

    @property
    def has_succeeded(self) -> bool:
        """In full: a FINAL node or an abort may give 0 though work is left."""
        stages = {each.stage for each in self.nodes.values()}
        return self.exit_code == 0 and not self.stop and Stage.FAILED not in stages


class Journal:
    """Holds the lock that keeps a second manager out."""

    def __init__(self, path: str) -> None:
        if (descriptor := locks.acquire(Path(path), wait=False)) is None:
            raise DagError("another manager is running this DAG.", Place(path))
        self._path, self._file = path, os.fdopen(descriptor, "r+b")
        data = self._file.read()
        self.past = _parse(data, path)
        self._file.truncate(self._file.seek(data.rfind(b"\n") + 1))
        self._unwritten: list[dict[str, Any]] = []

    def begin(self, manager: str, rescue_file: str) -> None:
        self._file.truncate(self._file.seek(0))
        self.past = Past(manager, rescue_file)
        self._unwritten.append(
            {"format": FORMAT_VERSION, "manager": manager, "rescue": rescue_file}
        )

    def note(self, nodes: Iterable[tuple[str, Progress]]) -> None:
        self._unwritten += (
            {
                "node": name,
                "stage": each.stage.name,
                "retry": each.retry,
                "pre_return": each.pre_return,
                "job_return": each.job_return,
                "clusters": list(each.clusters.items()),
                "submission": each.submission,
                "reason": each.reason,
                "late": each.is_late,
            }
            for name, each in nodes
        )

    def note_stop(self, stop: Stop | None) -> None:
        if stop is not None and stop != self.past.stop:
            self.past.stop = stop
            line = {"stop": stop.status.name, "exit_code": stop.exit_code, "reason": stop.reason}
            self._unwritten.append(line)

    def note_end(self, exit_code: int) -> None:
        self._unwritten.append({"end": exit_code})

    def store(self) -> None:
        if self._unwritten:
            text = "".join(f"{json.dumps(line)}\n" for line in self._unwritten)
            try:
                self._file.write(text.encode())
                self._file.flush()
                os.fdatasync(self._file.fileno())
            except OSError as error:
                raise DagError(f"can't write {self._path}: {error.strerror}.") from None
            self._unwritten.clear()


def read_journal(path: str) -> Past:
    """Not for the manager that holds it."""
    try:
        return _parse(Path(path).read_bytes(), path)
    except FileNotFoundError:
        return Past()


def _parse(data: bytes, path: str) -> Past:
    past = Past()
    # A last line without its end was being written in a crash, so nothing rests on it.
    for number, line in enumerate(data.split(b"\n")[:-1], 1):
        try:
            _take(json.loads(line), past, path)
        except (ValueError, KeyError, TypeError):
            message = "this line is damaged. Delete it, or submit with -force to run all nodes."
            raise DagError(message, Place(path, number)) from None
    return past


def _take(line: dict[str, Any], past: Past, path: str) -> None:
    if "node" in line:
        past.nodes[line["node"]] = Progress(
            Stage[line["stage"]],
            line["retry"],
            line["pre_return"],
            line["job_return"],
            dict(line["clusters"]),
            line["submission"],
            line["reason"],
            line.get("late", False),
        )
    elif "stop" in line:
        past.stop = Stop(DagStatus[line["stop"]], line["exit_code"], line["reason"])
    elif "end" in line:
        past.exit_code = line["end"]
    elif line["format"] > FORMAT_VERSION:
        raise DagError("a newer Kuntur has written it. Use that one.", Place(path))
    else:
        past.manager, past.rescue_file = line["manager"], line["rescue"]
