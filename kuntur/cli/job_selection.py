"""Jobs as a command line names them: CLUSTER, CLUSTER.PROC or an owner."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from classad import ClassAd
from daemoncore.wire.channel import wire_text
from daemoncore.wire.common_pb2 import Query
from daemoncore.wire.queue_pb2 import JobQuery, Selection
from kuntur.api.job_ids import WHOLE_CLUSTER as WHOLE_CLUSTER
from kuntur.api.job_ids import job_id as job_id
from kuntur.cli.entry import CommandError
from kuntur.cli.tables import Row

if TYPE_CHECKING:
    from daemoncore.clients.schedd import ScheddClient


def owner_name(word: str) -> str:
    """A submitter's name, with its domain, is accepted for its account's."""
    owner = word.partition("@")[0]
    if not owner.strip() or re.fullmatch(r"-?[0-9]*\..*|[-0-9]+", owner):
        raise CommandError(f"'{word}' is neither a job id, such as 12 or 12.0, nor a user's name.")
    return wire_text(owner)


def selection_of(words: Iterable[str], constraint: str = "") -> Selection:
    selection = Selection(constraint=constraint)
    for word in words:
        if (job := job_id(word)) is not None:
            selection.jobs.append(job)
        else:
            selection.owners.append(owner_name(word))
    return selection


class JobSource(NamedTuple):
    """The jobs that `request` selects, at each of the schedds in turn."""

    schedds: "list[ScheddClient]"
    request: JobQuery
    history: bool = False

    def ads(self, query: Query) -> Iterator[ClassAd]:
        for schedd in self.schedds:
            yield from schedd.ads(self._with(query), history=self.history)

    def rows(self, query: Query) -> Iterator[Row]:
        for schedd in self.schedds:
            yield from schedd.rows(self._with(query), history=self.history)

    def _with(self, query: Query) -> JobQuery:
        request = JobQuery(query=query)
        request.MergeFrom(self.request)
        return request
