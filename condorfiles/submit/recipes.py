"""Jobs that are made late: all that it takes, as bytes that a schedd can store.

A recipe covers some consecutive jobs of one `queue` statement. It holds the few knobs and
variables that those jobs can read, so making them needs none of the submitter's files.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgpack

from classad import ClassAd, typed
from classad.packing import pack, unpack
from condorfiles.arguments import job_environment
from condorfiles.config import config_from_text
from condorfiles.errors import Place
from condorfiles.knobs.submit import KNOBS
from condorfiles.macros import Macro, escape_dollars
from condorfiles.submit.batches import Batch
from condorfiles.submit.context import Context, Report, SubmitError
from condorfiles.submit.factory import JobFactory
from condorfiles.submit.queueing import Item, Queue
from condorfiles.submit.rules.transfer import PROXY_VARIABLE

FORMAT_VERSION = 1
MOST_LATE_JOBS = 100_000_000
LIMITS = ("JobMaterializeLimit", "JobMaterializeMaxIdle")

_ITEMS_PER_RECIPE = 2000
_COMMANDS = {"max_materialize", "max_idle", "materialize_max_idle"}
_KEYS = {*_COMMANDS, *(f"{prefix}{name.lower()}" for name in LIMITS for prefix in ("", "my."))}
_KNOBS = ("ARCH", "OPSYS", "FILESYSTEM_DOMAIN", *(knob.name for knob in KNOBS))


def asks_for_limits(batch: Batch) -> bool:
    """Goes by the text, so that too many jobs are refused before the first is made."""
    texts = (batch.macros[key].text for key in _KEYS.intersection(batch.macros))
    return any(text.strip("0") and not text.startswith("-") for text in texts)


def has_limits(job: ClassAd) -> bool:
    return any(typed.integer(job, name) > 0 for name in LIMITS)


def write_recipes(
    batches: Sequence[Batch], start: Mapping[str, Any], first_job: ClassAd, context: Context
) -> Iterator[bytes]:
    """For all the jobs of a cluster, its first included."""
    proc = 0
    shared = {
        "version": FORMAT_VERSION,
        "start": pack(ClassAd(start)),
        "first_job": pack(first_job),
        "folder": str(context.folder),
        "owner": context.owner,
        "uid": context.uid,
        "knobs": {name: context.config.text(name) for name in _KNOBS},
    }
    inherited = job_environment(first_job).keys() | {PROXY_VARIABLE}
    for macros, spellings, queue in batches:
        texts = "\n".join(macro.text for macro in macros.values())
        for offset in range(0, len(queue.items), _ITEMS_PER_RECIPE):
            rows, items = zip(*queue.items[offset : offset + _ITEMS_PER_RECIPE], strict=True)
            named = inherited | _variables_named("\n".join([texts, *items]))
            recipe = shared | {
                "first_proc": proc,
                "macros": {key: [m.text, m.place, m.literal] for key, m in macros.items()},
                "spellings": dict(spellings),
                "queue": [queue.place, queue.steps, queue.variables, queue.literal],
                "rows": rows,
                "items": items,
                "environ": {name: context.environ[name] for name in named & context.environ.keys()},
            }
            yield msgpack.packb(recipe, unicode_errors="surrogateescape")
            proc += queue.steps * len(items)


class Recipe:
    def __init__(self, data: bytes) -> None:
        try:
            stored = msgpack.unpackb(data, unicode_errors="surrogateescape")
            if stored["version"] != FORMAT_VERSION:
                raise SubmitError("the late jobs were described by another version of Kuntur.")
            place, steps, variables, literal = stored["queue"]
            items = list(map(Item, stored["rows"], stored["items"]))
            macros = {
                key: Macro(text, Place(*where) if where else None, is_literal)
                for key, (text, where, is_literal) in stored["macros"].items()
            }
            queue = Queue(Place(*place), int(steps), tuple(variables), items, literal)
            self._batch = Batch(macros, stored["spellings"], queue)
            self.procs = range(stored["first_proc"], stored["first_proc"] + queue.jobs)
        except (AttributeError, KeyError, TypeError, ValueError, msgpack.UnpackException):
            raise SubmitError("the description of the late jobs is damaged.") from None
        self._stored = stored
        self._context: Context | None = None
        self._factory: JobFactory | None = None

    def own_attributes(self, cluster_id: int, proc: int) -> ClassAd:
        """How the job differs from its cluster's first. Raises FileError for a bad item."""
        queue = self._batch.queue
        index, step = divmod(proc - self.procs.start, queue.steps)
        if self._factory is None:  # It tries its first item, so a bad one must not be that.
            context = self._context = self._context or self._make_context()
            batch = self._batch._replace(queue=queue._replace(items=[queue.items[index]]))
            start = unpack(self._stored["start"])
            factory = JobFactory(batch, start, context, Report(context), cluster_id, proc)
            factory.join(unpack(self._stored["first_job"]))
            self._factory = factory
        return self._factory.own_attributes(proc, step, queue.items[index])

    def _make_context(self) -> Context:
        stored = self._stored
        lines = (
            f"{name} = {escape_dollars(' '.join(stored['knobs'][name].splitlines()))} "
            for name in _KNOBS
            if name in stored["knobs"]
        )
        config = config_from_text("\n".join(lines), "SUBMIT")
        # Warnings were given at submission, for the first job.
        folder, environ, uid = Path(stored["folder"]), stored["environ"], stored.get("uid", 0)
        return Context(config, folder, environ, stored["owner"], lambda _text: None, uid=uid)


def _variables_named(text: str) -> set[str]:
    """A variable's name may itself come from a macro or an item, so any word may be one."""
    return set(re.findall(r"\w+", text)) if "$ENV" in text.upper() else set()
