"""A block as its site sees it."""

import shlex
from pathlib import Path

from daemoncore.pilots.briefing import Briefing, worker_settings
from daemoncore.pilots.sites import Route, Site
from gridmanager.batch.adapter import Adapter, Task
from gridmanager.batch.kinds import Access, open_adapter
from gridmanager.pilots.blocks import Block


def adapter_for(route: Route, patience_seconds: float) -> Adapter:
    access = Access(
        Path(route.folder),
        patience_seconds,
        route.bin_folder,
        route.wrapper,
        route.hosts,
        route.ssh_options,
    )
    return open_adapter(route.kind, access)


def task_for(block: Block, site: Site, invite: str, lost_seconds: float) -> Task:
    briefing = Briefing(
        invite=invite,
        tag=block.tag,
        settings=worker_settings(site, block.tag),
        seconds=site.seconds,
        drain_seconds=site.drain_seconds,
        lost_seconds=lost_seconds,
        kind=site.route.kind,
        scratch=site.scratch,
        cpus=site.cpus,
        memory_mib=site.memory_mib,
        gpus=site.gpus,
    )
    return Task(
        tag=block.tag,
        command=_command(site),
        secret=briefing.text,
        nodes=block.nodes,
        cpus=site.cpus,
        memory_mib=site.memory_mib,
        gpus=site.gpus,
        seconds=site.seconds,
        queue=site.queue,
        project=site.project,
        options=site.options,
    )


def _command(site: Site) -> list[str]:
    worker = [site.python, "-P", "-m", "kuntur.pilot"]
    if not site.setup:
        return worker
    # A login shell has `module`. Neither it nor the line may read the briefing.
    script = f"{{ {site.setup}\n}} && exec {shlex.join(worker)} <&9 9<&-"
    return ["/bin/sh", "-c", 'exec bash -lc "$0" 9<&0 </dev/null', script]
