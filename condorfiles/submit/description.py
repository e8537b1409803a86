"""A submit description, with what the command line adds to it."""

import os
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from condorfiles.errors import Place
from condorfiles.macros import Line, Lines
from condorfiles.submit.batches import Batch, BatchReader, added
from condorfiles.submit.clusters import Cluster, ClusterMaker
from condorfiles.submit.context import Context, Report, SubmitError
from condorfiles.submit.queueing import QUEUE, Queue, has_queue_statement
from condorfiles.submit.recipes import MOST_LATE_JOBS, asks_for_limits
from condorfiles.submit.rules.starting import starting_attributes
from condorfiles.text import read_text


class Description(NamedTuple):
    text: str
    source: str  # What messages call it.
    file_name: str  # Empty if it is not from a file.
    before: Sequence[str | Line]  # Lines to read first.
    append: Sequence[str | Line]  # Lines to read just before each queue statement.
    queue: str | None  # What follows the word `queue`, for a text with no such statement.
    first_line: int = 1  # Where the text begins in its source.

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        *,
        before: Sequence[str | Line] = (),
        append: Sequence[str | Line] = (),
        queue: str | None = None,
    ) -> "Description":
        name = os.fspath(path)
        return cls(read_text(path), name, name, before, append, queue)

    @classmethod
    def from_text(
        cls,
        text: str,
        source: str,
        *,
        before: Sequence[str | Line] = (),
        append: Sequence[str | Line] = (),
        queue: str | None = None,
    ) -> "Description":
        return cls(text, source, "", before, append, queue)

    def clusters(
        self,
        context: Context,
        new_cluster: Callable[[], int],
        adjusted: Callable[[Queue], Queue] = lambda queue: queue,
    ) -> Iterator[Cluster]:
        """Reads all statements and items now, and makes each job when it is asked for.

        Any job may still raise SubmitError, so nothing may be committed before the last one.
        `adjusted` may give each queue statement another count, or other items.
        """
        now, report = time.time(), Report(context)
        reader = BatchReader(context, report, self.file_name, now)
        self._read(reader)
        reader.batches = [batch._replace(queue=adjusted(batch.queue)) for batch in reader.batches]
        jobs = sum(batch.queue.jobs for batch in reader.batches)
        _check_size(reader.batches, context)
        if not jobs:
            message = "no job is queued: the count is 0, or there are no items."
            report.warn("no jobs", message, reader.batches[-1].queue.place)
            return iter(())

        def generate() -> Iterator[Cluster]:
            maker = ClusterMaker(starting_attributes(context, self.file_name, now), context, report)
            yield from maker.clusters(reader.batches, new_cluster)
            if context.config.flag("WARN_ON_UNUSED_SUBMIT_FILE_MACROS") != context.toggle_unused:
                reader.warn_of_unused_lines(maker.used_macros)

        return generate()

    def _is_script(self) -> bool:
        """A submit file too may begin with #!, to be run by condor_submit."""
        first, *rest = self.text.splitlines() or [""]
        if not first.startswith("#!") or "condor" in first or "kuntur" in first:
            return False
        return not has_queue_statement(rest)

    def _script_error(self) -> SubmitError:
        program = shlex.quote(os.path.join(os.curdir, self.source))
        return SubmitError(
            "this is a script, not a submit file. Name it as a submit file's executable, "
            f"or use: kuntur run -- {program}",
            Place(self.source),
        )

    def _read(self, reader: BatchReader) -> None:
        queues = [
            each for each in self.append if isinstance(each, str) and QUEUE.fullmatch(each.strip())
        ]
        append = [line for line in self.append if line not in queues]
        if self.queue is not None:
            queues.append(self.queue if QUEUE.fullmatch(self.queue) else f"queue {self.queue}")
        for line in self.before:
            reader.read(added(line, "the command line"))
        try:
            reader.read(Lines(self.text, self.source, self.first_line), append)
        except SubmitError as error:
            if not self._is_script():
                raise
            raise self._script_error() from error
        if queues and reader.batches:
            raise SubmitError(
                "the description has this queue statement, so the command line can't add one.",
                reader.batches[0].queue.place,
            )
        for line in queues:
            reader.read(Lines(line, Place("-queue")), append)
        if not reader.batches:
            if self._is_script():
                raise self._script_error()
            message = "there is no queue statement. End the description with 'queue'."
            raise SubmitError(message, Place(self.source))


def _check_size(batches: Sequence[Batch], context: Context) -> None:
    jobs = sum(batch.queue.jobs for batch in batches)
    limit = context.config.integer("MAX_JOBS_PER_SUBMISSION")
    setting, remedy = "MAX_JOBS_PER_SUBMISSION", "Submit them in parts, or set max_idle."
    if not context.dry_run and all(map(asks_for_limits, batches)):
        limit, setting, remedy = MOST_LATE_JOBS, "for jobs made late", "Submit them in parts."
    if context.max_jobs is not None and context.max_jobs < limit:
        limit, setting, remedy = context.max_jobs, "-maxjobs", "Submit them in parts."
    if jobs > limit:
        largest = max(batches, key=lambda batch: batch.queue.jobs)
        message = f"this makes {jobs:,} jobs, and the limit is {limit:,} ({setting}). {remedy}"
        raise SubmitError(message, largest.queue.place)
