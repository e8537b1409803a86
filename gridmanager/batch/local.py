"""Processes on this machine, which outlive the caller. Cores and memory are not enforced."""

from collections import Counter
from shlex import quote

from gridmanager.batch.adapter import Adapter
from gridmanager.batch.commands import Commands, foreign_environment
from gridmanager.batch.detached import DetachedAdapter
from gridmanager.batch.hosts import Host
from gridmanager.batch.kinds import Access


def open_adapter(access: Access) -> Adapter:
    return DetachedAdapter(access, ThisMachine(access))


class ThisMachine:
    is_bounded = False

    def __init__(self, access: Access) -> None:
        commands = Commands(access, foreign_environment())
        root = quote(str(access.folder.absolute() / "_nodes"))
        self._host = Host(root, lambda script: commands.run("/bin/sh", "-s", feed=script))

    def host(self, name: str) -> Host:
        return self._host

    async def choose(self, count: int, taken: Counter[str]) -> list[str]:
        return ["localhost"] * count
