"""A description's way into a queue, for `condor_submit` and `Schedd.submit` alike."""

import os
import pwd
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from classad import ClassAd
from classad.series import Series
from classad.size import SizeCheck
from condorfiles.config import Config
from condorfiles.submit import Cluster, Context, Description
from condorfiles.user_maps import load_user_maps

if TYPE_CHECKING:
    from daemoncore.clients.schedd import ScheddClient

Made = list[tuple[Cluster, list[ClassAd]]]


class Queued(NamedTuple):
    counts: dict[int, int]  # Of jobs, by cluster.
    made: Made  # With each job's own attributes only if they were to be kept.


def own_context(config: Config, warn: Callable[[str], None]) -> Context:
    """That of this process. `config` is the SUBMIT subsystem's."""
    load_user_maps(config, "SUBMIT")
    return Context(config, Path.cwd(), os.environ, account_name(), warn)


def account_name() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


def for_spooling(description: Description) -> Description:
    from kuntur.spooling import SPOOL_DEFAULTS

    return description._replace(before=[*SPOOL_DEFAULTS, *description.before])


def of_bearable_size(clusters: Iterable[Cluster]) -> Iterator[Cluster]:
    def checked(cluster: Cluster) -> Iterator[Series]:
        sizes = SizeCheck()
        for series in cluster.series:
            series.check_sizes(sizes, cluster.ad)
            yield series

    return (cluster._replace(series=checked(cluster)) for cluster in clusters)


def with_all_jobs(clusters: Iterable[Cluster]) -> Made:
    return [(cluster, list(cluster.procs)) for cluster in of_bearable_size(clusters)]


def enqueue(
    clusters: Iterable[Cluster],
    schedd: "ScheddClient",
    warn: Callable[[str], None],
    *,
    spool: bool = False,
    keep_jobs: bool = False,
) -> Queued:
    """Queues all the jobs or none."""
    made: Made = []

    def streamed() -> Iterator[Cluster]:
        for cluster in of_bearable_size(clusters):
            made.append((cluster, []))
            yield cluster

    if not (spool or keep_jobs):
        return Queued(schedd.submit(streamed(), warn), made)
    made, inputs = with_all_jobs(clusters), None
    if spool:
        from kuntur.spooling import input_parts

        inputs = input_parts(made)
    again = (cluster._replace(series=map(Series, procs)) for cluster, procs in made)
    return Queued(schedd.submit(again, warn, inputs), made)
