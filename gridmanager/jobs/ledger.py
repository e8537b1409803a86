"""The tags whose submission has been tried, on disk, until nothing of them is left at their sites.

So a tag is submitted at most once, and what the schedd has forgotten can still be tidied up.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from classad import ClassAd, typed
from condorfiles.grid import GridResource, read_resource
from daemoncore.transfer.placing import sync


class Destination(NamedTuple):
    resource: GridResource
    token_file: str = ""  # For another schedd.
    folder: Path = Path()  # For Slurm.

    @classmethod
    def of(cls, text: str, job: ClassAd, batch_folder: Path) -> Self:
        resource = read_resource(text)
        if resource.is_batch:
            return cls(resource, folder=batch_folder)
        return cls(resource, typed.text(job, "GridTokenFile"))


class Ledger:
    def __init__(self, folder: Path, durable: bool) -> None:
        self._folder, self._durable = folder, durable
        folder.mkdir(0o700, parents=True, exist_ok=True)
        self.tried: dict[str, Destination] = {}
        for path in folder.iterdir():
            with suppress(ValueError):  # It was cut short, so no submission has followed.
                resource, token_file, place = json.loads(path.read_bytes())
                self.tried[path.name] = Destination(
                    read_resource(resource), token_file, Path(place)
                )

    def add(self, tag: str, destination: Destination) -> None:
        """It blocks until that is on disk."""
        resource, token_file, place = destination
        (self._folder / tag).write_text(json.dumps([str(resource), token_file, str(place)]))
        for path in (self._folder / tag, self._folder) if self._durable else ():
            sync(str(path))
        self.tried[tag] = destination

    def remove(self, tags: Collection[str]) -> None:
        for tag in tags:
            (self._folder / tag).unlink(missing_ok=True)
            self.tried.pop(tag, None)
