"""Who submits and from where, and how they hear of a mistake."""

import os
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import NamedTuple

from classad import ClassAd
from condorfiles.config import Config
from condorfiles.errors import FileError, Place
from condorfiles.submit.command import Support
from condorfiles.text import printable


class SubmitError(FileError):
    """The description is rejected, so none of its jobs may be queued."""


class Shape(NamedTuple):
    job: ClassAd
    has_own_requirements: bool  # From its user or its site, beyond those that every job gets.
    warn: Callable[[str, str], None]  # Takes the command to blame, and the message.


class Context(NamedTuple):
    config: Config
    folder: Path  # Absolute. Relative paths start here.
    environ: Mapping[str, str]
    owner: str
    warn: Callable[[str], None]
    dry_run: bool = False  # Jobs that this pool can't run get a warning instead of an error.
    uid: int = os.getuid()  # The owner's, which names their usual X.509 proxy.
    max_jobs: int | None = None
    submit_method: int = 0  # The JobSubmitMethod, or negative for none.
    check_files: bool = True  # False skips the search for inputs and for outputs' folders.
    allow_crlf_script: bool = False
    toggle_unused: bool = False  # Do the opposite of WARN_ON_UNUSED_SUBMIT_FILE_MACROS.
    shapes: list[Shape] | None = None  # Gets the first few jobs that differ in their needs.
    macros: Mapping[str, str] = {}  # More built-in ones, such as a DAG's JOB. Never expanded.
    some_slot_has: Callable[[str], bool] = lambda _attribute: False


class Report:
    """Warns once of each topic, however many jobs share it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._topics: set[Hashable] = set()

    def warn(self, topic: Hashable, message: str, place: Place | None) -> None:
        if topic not in self._topics:
            self._topics.add(topic)
            self._context.warn(printable(f"{place}: {message}" if place else message))

    def has_warned(self, topic: Hashable) -> bool:
        return topic in self._topics

    def undefined_macro(self, written: str, place: Place | None) -> None:
        meaning = "the word UNDEFINED" if written.startswith("$ENV") else "empty"
        self.warn(
            (written.lower(), place),
            f"{written} is not set, so it is {meaning}. Set it, or write {written[:-1]}:DEFAULT).",
            place,
        )

    def lacks(self, support: Support, feature: str, place: Place | None) -> None:
        if support is Support.IGNORED:
            self.warn(feature, f"Kuntur does not act on {feature} yet.", place)
        elif support is Support.REFUSED:
            message = f"Kuntur does not support {feature} yet, and the job can't run without it."
            if not self._context.dry_run:
                raise SubmitError(message, place)
            self.warn(feature, f"{message} A real submission is refused.", place)
