"""Schedd: a job queue, as a program sees it."""

import os
import threading
from collections.abc import Callable, Iterable
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeVar, overload

from classad import ClassAd, ExprTree
from classad.literals import is_plain_name
from condorfiles.submit import Description
from condorfiles.submit.queueing import Item, Queue
from daemoncore.clients.connection import make_query
from daemoncore.clients.schedd import ScheddClient
from daemoncore.transfer.spool import is_spooled
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.queue_pb2 import ActRequest, Assignment, JobQuery, Selection
from kuntur.advice import PoolAdvice
from kuntur.api import submission
from kuntur.api.arguments import (
    JobSpec,
    attribute_names,
    constraint_text,
    expression_text,
    selections,
)
from kuntur.api.editing import edit_failure
from kuntur.api.enums import JobAction, QueryOpt, TransactionFlag
from kuntur.api.errors import (
    HTCondorException,
    RequestError,
    UnsupportedError,
    no_attribute,
    warn,
)
from kuntur.api.itemdata import ItemData, read_items
from kuntur.api.job_ids import as_expression
from kuntur.api.reaching import POOL_ATTRIBUTE, Route, calling
from kuntur.api.results import SubmitResult, action_ad, summary_ad
from kuntur.api.settings import current_config
from kuntur.api.submit import SOURCE, Submit, queue_arguments, text_of

_VERBS = {
    JobAction.Hold: ActRequest.HOLD,
    JobAction.Release: ActRequest.RELEASE,
    JobAction.Remove: ActRequest.REMOVE,
    JobAction.RemoveX: ActRequest.REMOVE_BY_FORCE,
    JobAction.Vacate: ActRequest.VACATE,
    JobAction.VacateFast: ActRequest.VACATE_FAST,
    JobAction.Suspend: ActRequest.SUSPEND,
    JobAction.Continue: ActRequest.CONTINUE,
}
_LACKING = """
    addProjectRec addUserRec create_ocu daemonHistory disableProjectRec disableUserRec
    enableProjectRec enableUserRec export_jobs get_claims import_exported_job_results
    jobEpochHistory queryProjectAds queryUserAds query_ocu refreshGSIProxy removeProjectRec
    removeUserRec remove_ocu transaction unexport_jobs updateProjectRec updateUserRec xquery
"""
_Result = TypeVar("_Result")

# The submit rules and the user maps are not made for threads.
_submitting = threading.RLock()


def _unlock() -> None:
    global _submitting
    _submitting = threading.RLock()


os.register_at_fork(after_in_child=_unlock)


class _Items(Enum):
    OF_THE_DESCRIPTION = 0


class Schedd:
    """This machine's queue, or the one of an ad from `Collector`. Threads may share one."""

    def __init__(self, location: ClassAd | None = None) -> None:
        if location is None:
            pool = self._name = None
        elif not isinstance(location, ClassAd):
            raise TypeError(f"location must be a ClassAd, not {type(location).__name__}")
        elif not isinstance(location.get("Name"), str):
            raise RequestError("the schedd's ad has no Name. Get one from Collector.locate().")
        else:
            pool, self._name = location.get(POOL_ATTRIBUTE), location["Name"]
        self._route = Route(current_config(), pool)
        self._submit_config = current_config("SUBMIT")
        with calling():
            self._client()

    def submit(
        self,
        description: Submit,
        count: int = 0,
        spool: bool = False,
        itemdata: ItemData | _Items | None = _Items.OF_THE_DESCRIPTION,
        queue: str | None = None,
    ) -> SubmitResult:
        """Queues one cluster, all of it or none: `count` jobs for each item."""
        if not isinstance(description, Submit):
            raise TypeError(f"description must be a Submit, not {type(description).__name__}")
        arguments, items = _queue_statement(description, count, itemdata, queue)

        statements: list[Queue] = []

        def adjusted(read: Queue) -> Queue:
            statements.append(read)
            if len(statements) > 1:
                raise RequestError(f"{read.place}: a submission takes one queue statement.")
            return read._replace(steps=count or read.steps, items=items or read.items)

        text = Description.from_text(text_of(description, arguments), SOURCE)
        text = submission.for_spooling(text) if spool else text
        with _submitting, calling():
            client, advice = self._client(), PoolAdvice(self._route.session)
            context = advice.watching(submission.own_context(self._submit_config, warn))
            context = context._replace(submit_method=description.getSubmitMethod())
            clusters = text.clusters(context, client.new_cluster, adjusted)
            counts, made = submission.enqueue(clusters, client, warn, spool=spool)
            if not counts:
                raise RequestError("the queue statement makes no job.")
            advice.warn_of_misfits()
        cluster = made[0][0]
        return SubmitResult(cluster.id, counts[cluster.id], cluster.ad, spooled=spool)

    def spool(self, result: SubmitResult) -> None:
        """Has nothing left to send: `submit(spool=True)` sends the inputs with the jobs."""
        if not isinstance(result, SubmitResult):
            raise TypeError(f"result must be what submit() returned, not {type(result).__name__}")
        if not result._spooled:
            raise RequestError("these jobs were submitted without spool=True.")

    def retrieve(self, job_spec: JobSpec) -> None:
        """Puts the outputs of spooled jobs where they would have gone without spooling."""
        from kuntur.spooling import fetch_outputs

        with calling():
            client = self._client()
            requests = [JobQuery(selection=each) for each in selections(job_spec)]
            jobs = [job for request in requests for job in client.ads(request) if is_spooled(job)]
            problems = [problem for job in jobs if (problem := fetch_outputs(client, job))]
        if not jobs:
            raise RequestError("no spooled job in the queue matches.")
        if problems:
            raise HTCondorException("\n".join(problems))

    @overload
    def query(
        self,
        constraint: str | ExprTree | None = ...,
        projection: Iterable[str] = ...,
        callback: None = ...,
        limit: int = ...,
        opts: QueryOpt = ...,
    ) -> list[ClassAd]: ...

    @overload
    def query(
        self,
        constraint: str | ExprTree | None = ...,
        projection: Iterable[str] = ...,
        callback: Callable[[ClassAd], _Result | None] = ...,
        limit: int = ...,
        opts: QueryOpt = ...,
    ) -> list[_Result]: ...

    def query(
        self,
        constraint: str | ExprTree | None = "True",
        projection: Iterable[str] = (),
        callback: Callable[[ClassAd], Any] | None = None,
        limit: int = -1,
        opts: QueryOpt = QueryOpt.Default,
    ) -> list[Any]:
        """The jobs in the queue by id, or what `callback` makes of each unless that is None."""
        if lacking := QueryOpt(opts) & ~(QueryOpt.DefaultMyJobsOnly | QueryOpt.SummaryOnly):
            raise UnsupportedError.of(f"QueryOpt.{lacking.name}")
        request = _request(constraint, projection, limit)
        with calling():
            if opts & QueryOpt.DefaultMyJobsOnly:
                request.selection.owners.append(self._route.session().user.partition("@")[0])
            if opts & QueryOpt.SummaryOnly:
                ads = [summary_ad(self._client().count(request))]
            else:
                ads = list(self._client().ads(request)) if limit else []
        if callback is None:
            return ads
        return [result for result in map(callback, ads) if result is not None]

    def history(
        self,
        constraint: str | ExprTree | None = None,
        projection: Iterable[str] = (),
        match: int = -1,
        since: int | str | ExprTree | None = None,
    ) -> list[ClassAd]:
        """The jobs that have left, newest first, down to but without the job or cluster `since`.

        That may also be an expression, which ends the list at the first job that meets it.
        """
        if not isinstance(since, int | str | ExprTree | None):
            raise TypeError(f"since must be an int, a string or an ExprTree, not {since!r}")
        request = _request(constraint, projection, match)
        request.since = "" if since is None else as_expression(expression_text(since))
        with calling():
            return list(self._client().ads(request, history=True))

    def act(
        self, action: JobAction, job_spec: JobSpec, reason: str | tuple[str, int] | None = None
    ) -> ClassAd:
        """Returns how many jobs met each fate. A pair as `reason` has a hold's subcode."""
        if not isinstance(action, JobAction):
            raise TypeError(f"action must be a JobAction, not {type(action).__name__}")
        text, subcode = reason if isinstance(reason, tuple) else (reason, 0)
        if not isinstance(text, str | None):
            raise TypeError(f"reason must be a string or (string, subcode), not {reason!r}")
        chosen = selections(job_spec)
        with calling():
            client, total = self._awake()
            text = text or "Python-initiated action"
            tallies = client.act(_VERBS[action], chosen, text, int(subcode)) if chosen else []
        return action_ad(chosen, tallies, total)

    def edit(
        self,
        job_spec: JobSpec,
        attr: str,
        value: str | ExprTree | ClassAd | float,
        flags: TransactionFlag = TransactionFlag.Default,
    ) -> int:
        """Returns how many jobs were changed. `value` is an expression, so text needs quotes."""
        if not isinstance(flags, TransactionFlag):
            raise TypeError(f"flags must be a TransactionFlag, not {type(flags).__name__}")
        if flags & TransactionFlag.ShouldLog:
            raise UnsupportedError.of("TransactionFlag.ShouldLog")
        if not is_plain_name(attr):
            raise RequestError(f"{attr!r} can't be the name of an attribute.")
        chosen = selections(job_spec)
        assignment = Assignment(name=attr, expression=expression_text(value))
        if not chosen:
            return 0
        with calling():
            client, _ = self._awake()
            tallies = client.edit(chosen, [assignment])
        done = sum(tally.done for tally in tallies)
        if not done:
            raise edit_failure(tallies)
        if refusal := next((tally.refusal for tally in tallies if tally.denied), None):
            warn(f"some jobs were left as they are. {refusal}")
        return done

    def reschedule(self) -> None:
        """Asks for a negotiation cycle. The schedd does so by itself when jobs arrive."""
        with calling():
            self._client().reschedule()

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise no_attribute(self, name, _LACKING)

    def _client(self) -> ScheddClient:
        return self._route.schedd(self._name)

    def _awake(self) -> tuple[ScheddClient, int]:
        """A change is never sent twice, so a question finds a schedd that has restarted first.

        The answer is the size of the queue.
        """
        client, no_job = self._client(), Selection(jobs=[JobId(cluster=0, proc=0)])
        return client, sum(client.count(JobQuery(selection=no_job)).all.values())


def _request(constraint: str | ExprTree | None, projection: Iterable[str], limit: int) -> JobQuery:
    if not isinstance(limit, int):
        raise TypeError(f"the number of ads must be an int, or -1 for all, not {limit!r}")
    return JobQuery(
        selection=Selection(constraint=constraint_text(constraint)),
        query=make_query(attributes=attribute_names(projection), limit=max(limit, 0)),
    )


def _queue_statement(
    description: Submit, count: int, itemdata: ItemData | _Items | None, queue: str | None
) -> tuple[str, list[Item]]:
    """Its arguments, and the items that replace its own."""
    if not isinstance(count, int):
        raise TypeError(f"count must be an int, not {type(count).__name__}")
    if count < 0:
        raise RequestError(f"can't queue {count} jobs.")
    if queue is not None:
        if count or not isinstance(itemdata, _Items):
            raise RequestError("queue can't go with count or itemdata.")
        return queue_arguments(queue), []
    if isinstance(itemdata, _Items):
        return description._queue, []
    if itemdata is None:
        return "", []
    variables, items = read_items(itemdata)
    return f"{','.join(variables)} from ()", items
