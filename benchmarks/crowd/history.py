"""Queries a long history, which is written through the schedd's own store."""

import json
import random
import statistics
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

from classad import ClassAd
from classad.chain import child_of
from classad.packing import pack, unpack
from crowd.apart import Apart
from crowd.crowded import QUERY_BOUND_MS
from crowd.figures import Figure, Figures, expect, scaled
from crowd.jobs import job_template, sweep_of
from crowd.pool import NO_STARTD, Pool, cpu_seconds, find_job
from daemoncore.folder import PoolFolder
from daemoncore.wire.jobs import JobStatus
from schedd.effects import Changes
from schedd.jobs import Cluster, Job, JobState
from schedd.store import Store

_JOBS_EACH, _QUERIES = 200, 50
_CLUSTERS_PER_COMMIT = 100
_HOUR, _DAY = 3600, 86400
_SPAN_SECONDS = 28 * _DAY
# What a run leaves in a job's own ad.
_TIMES = """CompletionDate EnteredCurrentStatus JobCurrentStartDate JobCurrentStartExecutingDate
    JobFinishedHookDone JobStartDate LastMatchTime ShadowBday"""
_AMOUNTS = """CommittedSlotTime CommittedTime CpusProvisioned CumulativeRemoteSysCpu
    CumulativeRemoteUserCpu CumulativeSlotTime DiskProvisioned DiskUsage JobRunCount MemoryUsage
    MemoryProvisioned NumJobCompletions NumJobMatches NumJobStarts NumShadowStarts RemoteSysCpu
    RemoteUserCpu RemoteWallClockTime ResidentSetSize"""


def history(home: Path, scale: float) -> Figures:
    clusters, chance = scaled(5000, scale, least=10), random.Random(3)
    now = int(time.time())
    ends = [now - age * _SPAN_SECONDS // clusters for age in reversed(range(clusters))]
    with Pool(home, NO_STARTD) as pool:
        template, written, medians = pack(job_template(pool)), 0, []
        for size in (clusters // 10, clusters):
            pool.machine.stop()
            pool.note(f"Writing the history up to {size * _JOBS_EACH:,} jobs")
            with Apart(Scribe, pool.machine.folder, template, ends) as scribe:
                scribe.call("write", range(written + 1, size + 1))
            pool.start()
            written = size
            jobs = (
                (chance.randint(1, size), chance.randrange(_JOBS_EACH)) for _ in range(_QUERIES)
            )
            pool.job_counts()  # It opens the connection.
            waits = [find_job(pool.schedd, *job, history=True) for job in jobs]
            medians.append(statistics.median(waits))
        yield Figure("history", "median query: one job, at a tenth", medians[0], "ms")
        yield Figure("history", "median query: one job", medians[1], "ms")
        yield Figure("history", "slowest query: one job", max(waits), "ms", QUERY_BOUND_MS)
        began = time.monotonic()
        output = pool.machine.run("condor_history", "1.7", "-af", "Args")
        yield Figure("history", "condor_history of an old job", time.monotonic() - began, "s")
        expect("condor_history", output, "--seed 7\n")
        yield from _reports(pool, ends)


def _reports(pool: Pool, ends: list[int]) -> Figures:
    """The first one after a start notes when all the jobs ended."""
    spans = {"a day, first": _DAY, "a day": _DAY, "an hour": _HOUR, "all": _SPAN_SECONDS}
    for name, seconds in spans.items():
        since, schedd = ends[-1] - seconds, [pool.daemons["schedd"]]
        moment = datetime.fromtimestamp(since).astimezone().isoformat()
        began, used_before = time.monotonic(), cpu_seconds(schedd)
        output = pool.machine.run("kuntur", "report", "--json", "--since", moment)
        yield Figure("history", f"report of {name}", time.monotonic() - began, "s")
        used = cpu_seconds(schedd) - used_before
        yield Figure("history", f"report of {name}: the schedd's CPU", used, "s")
        jobs = _JOBS_EACH * sum(end >= since for end in ends)
        expect(f"jobs in the report of {name}", json.loads(output)[-1]["jobs"], jobs)


class Scribe:
    """It needs a process of its own, since a store keeps its lock for the life of one."""

    def __init__(self, folder: Path, template: bytes, ends: list[int]) -> None:
        """`ends` has the time at which each cluster's jobs ended."""
        self._folder, self._template, self._ends = folder, unpack(template), ends
        ended = dict.fromkeys(_AMOUNTS.split(), 1) | {
            "JobStatus": JobStatus.COMPLETED.value,
            "ExitCode": 0,
            "LastRemoteHost": "slot1@n",
        }
        self._ads = [ClassAd({**own, **ended}) for own in sweep_of(_JOBS_EACH)]

    def write(self, numbers: range) -> None:
        path, stamps = self._folder / "spool/queue.sqlite", PoolFolder(self._folder).private
        with closing(Store(path, stamps, sync=False)) as store:
            store.load()
            for start in range(0, len(numbers), _CLUSTERS_PER_COMMIT):
                changes = Changes()
                for number in numbers[start : start + _CLUSTERS_PER_COMMIT]:
                    self._add(changes, number)
                store.commit(changes)

    def _add(self, changes: Changes, number: int) -> None:
        """A job that its cluster does not list has left the queue."""
        ad = child_of(self._template, {"ClusterId": number, "Owner": "ann"})
        changes.clusters.append(cluster := Cluster(number, "ann", ad, pack(ad)))
        times = ClassAd(dict.fromkeys(_TIMES.split(), self._ends[number - 1]))
        for proc, own in enumerate(self._ads):
            own.update(times)
            changes.jobs[Job(cluster, proc, child_of(ad, own), JobState.COMPLETED)] = None
