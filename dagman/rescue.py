"""Rescue files: which nodes a later submission of a failed DAG can skip."""

import os
import time
from collections.abc import Callable, Iterable, Mapping

from condorfiles.macros import Lines
from condorfiles.text import plain_words, read_text
from dagman.graph import Dag
from dagman.paths import Paths, replace_text
from dagman.words import Words

_MOST_FAILURES = 100


def numbers(paths: Paths) -> list[int]:
    folder, stem = os.path.split(paths.rescue_stem)
    ends = (name[len(stem) :] for name in os.listdir(folder) if name.startswith(stem))
    return sorted(int(end) for end in ends if len(end) == 3 and end.isascii() and end.isdigit())


def retire(paths: Paths, above: int) -> None:
    for number in numbers(paths):
        if number > above:
            os.replace(paths.rescue(number), f"{paths.rescue(number)}.old")


def write(paths: Paths, most: int, done: Iterable[str], failures: Mapping[str, str]) -> str | None:
    if not most:
        return None
    path = paths.rescue(min(max(numbers(paths), default=0) + 1, most, 999))
    notes = [
        f"Written at {time.strftime('%Y-%m-%d %H:%M:%S')} for {os.path.basename(paths.dag)}.",
        "Submit that file again, and the nodes that are DONE here are skipped.",
        *(f"{name} failed: {why}" for name, why in list(failures.items())[:_MOST_FAILURES]),
    ]
    lines = [*map(_comment, notes), *map(_done_line, done)]
    replace_text(path, "\n".join([*lines, ""]), sync=True)
    return path


def apply(path: str, dag: Dag, warn: Callable[[str], None]) -> None:
    """It also takes HTCondor's, which say how many retries are left."""
    for words in map(Words, Lines(read_text(path), os.path.basename(path))):
        if words.keyword not in ("DONE", "RETRY"):
            raise words.error("a rescue file has only DONE and RETRY lines.")
        if (node := dag.nodes.get(name := words.take("the node"))) is None:
            warn(f"{words.place}: the DAG no longer has a node '{name}'.")
        elif words.keyword == "RETRY":
            node.retries = words.integer("the count", 0)
        elif node is not dag.final:
            node.is_done = True


def _comment(note: str) -> str:
    """It may quote a script, and a zero byte would make the file unreadable."""
    return f"# {plain_words(note)}"


def _done_line(name: str) -> str:
    """A backslash at the end would continue the line, so a second one joins it to a blank one."""
    return f"DONE {name}\\\n" if name.endswith("\\") else f"DONE {name}"
