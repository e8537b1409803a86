"""The files that a run keeps beside its first DAG file."""

import os
from typing import NamedTuple


class Paths(NamedTuple):
    dag: str  # Absolute.
    has_several: bool = False

    @classmethod
    def of(cls, files: list[str], folder: str) -> "Paths":
        return cls(os.path.normpath(os.path.join(folder, files[0])), len(files) > 1)

    @property
    def description(self) -> str:
        return f"{self.dag}.condor.sub"

    @property
    def story(self) -> str:
        return f"{self.dag}.dagman.out"

    @property
    def manager_log(self) -> str:
        return f"{self.dag}.dagman.log"

    @property
    def nodes_log(self) -> str:
        return f"{self.dag}.nodes.log"

    @property
    def journal(self) -> str:
        return f"{self.dag}.journal"

    @property
    def halt(self) -> str:
        return f"{self.dag}.halt"

    @property
    def rescue_stem(self) -> str:
        return f"{self.dag}{'_multi' if self.has_several else ''}.rescue"

    def rescue(self, number: int) -> str:
        return f"{self.rescue_stem}{number:03}"


def replace_text(path: str, text: str, *, sync: bool = False) -> None:
    """A reader sees the old text or the new."""
    with open(draft := f"{path}.tmp", "w", encoding="utf-8", errors="surrogateescape") as file:
        file.write(text)
        if sync:
            file.flush()
            os.fsync(file.fileno())
    os.replace(draft, path)
