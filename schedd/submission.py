"""Checks a submission, and makes jobs of it. Nothing here touches the queue."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from classad import ClassAd, ClassAdException
from classad.alike import Alike, group_by_names
from classad.chain import own_items, own_names
from classad.packing import pack, unpack
from classad.size import SizeCheck
from condorfiles import grid
from condorfiles.errors import FileError
from condorfiles.submit.recipes import MOST_LATE_JOBS, Recipe
from daemoncore import parallel
from daemoncore.errors import RequestError
from daemoncore.wire.jobs import JobStatus
from daemoncore.wire.queue_pb2 import SubmitPart
from schedd.admission import Admission
from schedd.door import Door
from schedd.effects import Changes, Entry
from schedd.job_events import cluster_submitted
from schedd.jobs import LOCAL_UNIVERSES, VANILLA_UNIVERSE, Backlog, Cluster, Job, JobState
from schedd.outbox import Outbox
from schedd.sheets import add_columns, fold
from schedd.submit_events import submit_events

_STATES = {int(JobStatus.IDLE): JobState.IDLE, int(JobStatus.HELD): JobState.HELD}
_SET_BY_SCHEDD = frozenset(
    {"clusterid", "enteredcurrentstatus", "mytype", "owner", "qdate", "scheddname", "user"}
)
_CHECKED = _SET_BY_SCHEDD | {"jobstatus", "jobuniverse"}
_UNIVERSES = (VANILLA_UNIVERSE, grid.UNIVERSE, parallel.UNIVERSE, *LOCAL_UNIVERSES)
_MOST_RESERVATIONS = 100_000
_SLICE_JOBS = 500


class Origin(NamedTuple):
    """Who submits, where and when."""

    owner: str
    uid_domain: str
    schedd_name: str
    schedd_address: str
    now: float


class ClusterIds:
    """An id is stored only with its jobs. An unused one may come again after a restart."""

    def __init__(self, last: int) -> None:
        self._last = last
        self._reserved: dict[str, OrderedDict[int, None]] = {}  # By owner: none crowds out another.

    def reserve(self, owner: str) -> int:
        self._last += 1
        own = self._reserved.setdefault(owner, OrderedDict())
        own[self._last] = None
        if len(own) > _MOST_RESERVATIONS:
            own.popitem(last=False)
        return self._last

    def redeem(self, cluster: int, owner: str) -> None:
        if cluster not in self._reserved.get(owner, ()):
            raise RequestError(
                f"cluster {cluster} is not reserved for {owner}; the schedd may have restarted. "
                "Nothing was queued: submit again."
            )
        del self._reserved[owner][cluster]


class Submission:
    def __init__(
        self, origin: Origin, ids: ClusterIds, most_jobs: int, door: Door | None = None
    ) -> None:
        self._door = door
        self._admissions: dict[int, Admission] = {}
        self._origin, self._ids, self._most_jobs = origin, ids, most_jobs
        self._clusters: dict[int, Cluster] = {}
        self._recipes: list[tuple[int, int, bytes]] = []
        self._entries: list[Entry] | None = None
        self._count = 0
        self._sizes = SizeCheck()
        self.is_complete = False

    @property
    def warnings(self) -> list[str]:
        return list({text: None for each in self._admissions.values() for text in each.warnings})

    def add(self, part: SubmitPart) -> None:
        for _ in self.adding(part):
            pass

    def adding(self, part: SubmitPart) -> Iterator[None]:
        """Yields after each slice of the work."""
        self._count += len(part.procs)
        if self._count > self._most_jobs:
            raise RequestError(
                f"this is more than {self._most_jobs} jobs (MAX_JOBS_PER_SUBMISSION). "
                "Nothing was queued: submit them in several parts."
            )
        self.check_room()
        if part.cluster not in self._clusters:
            self._ids.redeem(part.cluster, self._origin.owner)
            self._clusters[part.cluster] = self._cluster(part.cluster, unpack(part.cluster_ad))
        cluster = self._clusters[part.cluster]
        if part.procs and cluster.backlog:
            raise RequestError(f"the jobs of cluster {cluster.id} are out of order.")
        for start in range(0, len(part.procs), _SLICE_JOBS):
            for alike in group_by_names(part.procs[start : start + _SLICE_JOBS]):
                self._add_alike(cluster, alike)
            yield
        for data in part.recipes:
            self._add_recipe(cluster, data)
        self.is_complete = part.last

    def job(self, cluster: int, proc: int) -> Job:
        """One whose inputs are being spooled. A later part must say that all have come."""
        self.is_complete = False
        made = self._clusters.get(cluster)
        if not made or proc not in made.jobs:
            raise RequestError(f"there are inputs for {cluster}.{proc}, but no such job.")
        return made.jobs[proc]

    def announcing(self, outbox: Outbox) -> Iterator[None]:
        """After the last part: writes out the submit events, and yields after each slice."""
        origin, entries = self._origin, list[Entry]()
        for cluster in self._filled_clusters():
            backlog = cluster.backlog
            cluster.ad["TotalSubmitProcs"] = backlog.total if backlog else len(cluster.jobs)
            events = []
            if backlog:
                whole = cluster.as_job()
                events.append((whole, cluster_submitted(whole, origin.now, origin.schedd_address)))
            jobs = iter(cluster.jobs.values())
            while some := list(islice(jobs, _SLICE_JOBS)):
                events += submit_events(some, outbox, origin.now, origin.schedd_address)
                entries += outbox.entries_for(origin.owner, events)
                events = []
                yield
        self._entries = entries

    def changes(self, outbox: Outbox) -> Changes:
        if self._entries is None:
            for _ in self.announcing(outbox):
                pass
        self.check_room()
        changes = Changes(self._filled_clusters())
        changes.recipes, changes.entries = self._recipes, self._entries or []
        for cluster in changes.clusters:
            cluster.packed = pack(cluster.ad)
            if cluster.backlog:
                changes.backlogs[cluster] = None
        return changes

    def check_room(self) -> None:
        if self._door:
            self._door.check_room(self._origin.owner, self._count)

    def abandon(self) -> None:
        """Frees the jobs at once: each is in a cycle with its cluster."""
        for cluster in self._clusters.values():
            cluster.jobs.clear()

    def _filled_clusters(self) -> list[Cluster]:
        return [cluster for cluster in self._clusters.values() if cluster.jobs]

    def _add_alike(self, cluster: Cluster, alike: Alike) -> None:
        jobs = []
        for position, data in enumerate(alike.packed):
            job = self._job(cluster, unpack(data, cluster.ad))
            self._check_size(job)
            # A cluster's first job is no model: what the pool does to it goes into the cluster.
            if job.proc and position < 2 and self._add_like(job, alike, position):
                break
            cluster.jobs[job.proc] = job
            jobs.append(job)
        fold(jobs)

    def _add_like(self, model: Job, alike: Alike, position: int) -> bool:
        """Adds a checked job and those after it as columns, if its checks hold for them all."""
        cluster, sent = model.cluster, alike.columns(position)
        procs = range(model.proc, model.proc + len(alike.packed) - position)
        if not (sent and _CHECKED.isdisjoint(sent) and _are_numbers(sent.get("procid"), procs)):
            return False
        if not self._sizes.has_room(cluster.ad, model.ad, alike.size_bytes):
            return False
        varying = {**sent, "globaljobid": _global_ids(cluster, procs)}
        admission = self._admissions.get(cluster.id)
        if admission and not admission.treats_alike(model.ad, varying):
            return False
        names, values = own_items(model.ad)
        columns = [
            varying.get(name.lower()) or [value] * len(procs)
            for name, value in zip(names, values, strict=True)
        ]
        add_columns(cluster, names, columns)
        return True

    def _job(self, cluster: Cluster, ad: ClassAd) -> Job:
        try:
            return make_job(cluster, len(cluster.jobs), ad, self._admissions.get(cluster.id))
        except RequestError as error:
            raise RequestError(f"{error} Nothing was queued.") from None

    def _check_size(self, job: Job) -> None:
        try:
            self._sizes.check(job.cluster.ad, job.ad)
        except ClassAdException as error:
            raise RequestError(f"{error} Nothing was queued.") from None

    def _cluster(self, number: int, ad: ClassAd) -> Cluster:
        origin = self._origin
        ad.update(
            MyType="Job",
            ClusterId=number,
            Owner=origin.owner,
            User=f"{origin.owner}@{origin.uid_domain}",
            ScheddName=origin.schedd_name,
            QDate=int(origin.now),
            EnteredCurrentStatus=int(origin.now),
        )
        ad.setdefault("JobStatus", JobStatus.IDLE.value)
        ad.setdefault("JobUniverse", VANILLA_UNIVERSE)
        cluster = Cluster(number, origin.owner, ad, b"")
        if self._door and (admission := self._door.admission(cluster, late=False)):
            self._admissions[number] = admission
        return cluster

    def _add_recipe(self, cluster: Cluster, data: bytes) -> None:
        if _is_parallel(cluster):
            raise RequestError(
                "the jobs of a parallel cluster start together, so they can't be made late. "
                "Leave max_idle and max_materialize out."
            )
        backlog = cluster.backlog = cluster.backlog or Backlog(made=1, total=0)
        try:
            procs = Recipe(data).procs
        except FileError as error:
            raise RequestError(str(error)) from None
        if (
            len(cluster.jobs) != 1
            or not backlog.total == procs.start < procs.stop <= MOST_LATE_JOBS
        ):
            raise RequestError(f"the late jobs of cluster {cluster.id} are out of order.")
        if not backlog.total and (admission := self._admissions.get(cluster.id)):
            admission.unshare(cluster.jobs[0].ad)
        backlog.total = procs.stop
        self._recipes.append((cluster.id, procs.start, data))


def make_job(cluster: Cluster, proc: int, ad: ClassAd, admission: Admission | None = None) -> Job:
    """`ad` is a child of the cluster's."""
    for name in _SET_BY_SCHEDD.intersection(own_names(ad)):
        ad[name] = cluster.ad[name]
    if type(ad.get("ProcId")) is not int or ad["ProcId"] != proc:
        raise RequestError(f"the next job of cluster {cluster.id} must have ProcId = {proc}.")
    [ad["GlobalJobId"]] = _global_ids(cluster, [proc])
    if admission:
        admission.admit(ad)
    status = ad.get("JobStatus")
    if type(status) is not int or status not in _STATES:
        raise RequestError(f"job {cluster.id}.{proc} must start idle or held.")
    universe = ad.stored("JobUniverse")
    if type(universe) is not int or universe not in _UNIVERSES:
        raise RequestError(f"Kuntur does not run jobs whose JobUniverse is {universe}.")
    if (universe == parallel.UNIVERSE) != _is_parallel(cluster):
        raise RequestError(
            f"cluster {cluster.id} mixes the parallel universe with another. Submit them apart."
        )
    if universe == parallel.UNIVERSE:
        ad["Scheduler"] = parallel.scheduler_name(cluster.ad["ScheddName"])
    return Job(cluster, proc, ad, _STATES[status])


def _is_parallel(cluster: Cluster) -> bool:
    return bool(cluster.ad.stored("JobUniverse") == parallel.UNIVERSE)


def _global_ids(cluster: Cluster, procs: Iterable[int]) -> list[str]:
    before, after = f"{cluster.ad['ScheddName']}#{cluster.id}", cluster.ad["QDate"]
    return [f"{before}.{proc}#{after}" for proc in procs]


def _are_numbers(column: Sequence[Any] | None, procs: range) -> bool:
    return column is not None and column == tuple(procs) and set(map(type, column)) == {int}
