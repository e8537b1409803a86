"""Asks the gridmanager for its sites and blocks, and shows them."""

from collections.abc import Iterator

from condorfiles.config import Config
from daemoncore.clients.session import Session
from daemoncore.errors import RequestError, UnreachableError
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.pilots_pb2 import BlockStatus, Overview
from kuntur.cli.tables import Field, duration, grid, printable

_SITES = ("SITE", "KIND", "BLOCKS", "NODES", "MOST")
_BLOCKS = ("BLOCK", "ID", "STATE", "JOINED", "BUSY_CPUS", "TIME_LEFT")


def ask(config: Config) -> Overview:
    if central := config.text("REGISTRY_HOST"):
        raise RequestError(f"run this on the pool's central machine, at {central}.")
    session = Session(config)
    if not session.knows_of("gridmanager"):
        if config.text("PILOT_SITES"):
            raise UnreachableError(
                "the gridmanager is not running. Run condor_reconfig, or 'condor_on -daemon "
                f"gridmanager'. If it fails, see {config.path('LOG') / 'MasterLog'}."
            )
        return Overview()
    connection, _ = session.reach("gridmanager")
    path = "/kuntur.pilots.Pilots/List"
    return connection.patiently(lambda: connection.call(path, Empty(), Overview))


def lines(overview: Overview) -> Iterator[str]:
    if not (overview.sites or overview.blocks):
        yield "The pool has no pilot site. See 'kuntur pilots add --help'."
    rows = []
    for site in overview.sites:
        own = [block.nodes for block in overview.blocks if block.site == site.name]
        rows.append([site.name, site.kind, *map(str, (len(own), sum(own), site.max_nodes))])
    if rows:
        yield from _table(_SITES, rows)
    if overview.blocks:
        yield ""
        yield from _table((*_BLOCKS, "NOTE"), list(map(_row, overview.blocks)))
    for site in overview.sites:
        if site.error:
            wait = (
                f", and is tried again in {site.retry_seconds:.0f} s" if site.retry_seconds else ""
            )
            yield f"\n{site.name} has failed{wait}: {printable(' '.join(site.error.split()))}"


def _row(block: BlockStatus) -> list[str]:
    return [
        block.tag,
        block.id or "-",
        block.state,
        f"{block.workers}/{block.nodes}",
        f"{block.busy_cpus}/{block.cpus}",
        duration(block.seconds_left) if block.HasField("seconds_left") else "-",
        " ".join(block.note.split())[:100],
    ]


def _table(headings: tuple[str, ...], rows: list[list[str]]) -> Iterator[str]:
    fields = [Field(heading, "") for heading in headings]
    return map(str.rstrip, grid(fields, rows, separator="  "))
