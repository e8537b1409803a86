"""The two kinds of work that `kuntur run` takes: a submit file, and a single command."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from condorfiles.arguments import join_arguments
from condorfiles.macros import Line
from condorfiles.submit import Cluster, Context, Description
from kuntur.cli.entry import CommandError

_IN_PLACE = """\
executable = /bin/sh
transfer_executable = false
should_transfer_files = NO
getenv = true
queue
"""


class FileWork:
    def __init__(self, path: str) -> None:
        self._description = Description.from_file(path)

    def clusters(self, context: Context, new_cluster: Callable[[], int]) -> Iterator[Cluster]:
        return self._description.clusters(context, new_cluster)

    def show_output(self) -> None:
        """These jobs write where the file says."""


class CommandWork:
    """Runs here, in this environment, and its output is copied to ours as it comes."""

    def __init__(self, words: Sequence[str], requests: Sequence[Line], scratch: Path) -> None:
        program = shutil.which(words[0])
        if program is None:
            problem = "is not executable" if os.path.exists(words[0]) else "was not found"
            raise CommandError(f"the program '{words[0]}' {problem}.")
        self._description = Description.from_text(_IN_PLACE, "the command line", append=requests)
        # These go into the ad as they are: in a description, `$(x)` would be a macro.
        self._verbatim = {
            "Cmd": os.path.abspath(program),
            "Arguments": join_arguments(words[1:]),
            "Out": str(scratch / "out"),
            "Err": str(scratch / "err"),
        }
        self._copies: list[tuple[Path, BinaryIO]] = [
            (scratch / "out", sys.stdout.buffer),
            (scratch / "err", sys.stderr.buffer),
        ]
        self._copied_bytes = {path: 0 for path, _ in self._copies}

    def clusters(self, context: Context, new_cluster: Callable[[], int]) -> Iterator[Cluster]:
        for cluster in self._description.clusters(context, new_cluster):
            cluster.ad.pop("Args", None)
            verbatim = self._verbatim | {"Environment": cluster.ad.get("Environment", "")}
            cluster.ad.update({name: _without_macros(text) for name, text in verbatim.items()})
            yield cluster

    def show_output(self) -> None:
        for path, stream in self._copies:
            if path.exists():
                with path.open("rb") as file:
                    # A job that is run again starts its output afresh.
                    done = self._copied_bytes[path]
                    file.seek(done if done <= os.fstat(file.fileno()).st_size else 0)
                    shutil.copyfileobj(file, stream)
                    self._copied_bytes[path] = file.tell()
                stream.flush()


Work = FileWork | CommandWork


def _without_macros(text: str) -> str:
    """The schedd would fill in `$$(x)` when the job is matched."""
    return text.replace("$$(", "$$(DOLLARDOLLAR)(")
