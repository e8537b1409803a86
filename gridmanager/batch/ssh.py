"""Hosts that take this account's ssh key. Each holds one node, or as many as it is listed.

There is no queue: with too few free hosts that answer, `submit` raises SiteError and the task does
not exist. A task on a host that stops answering counts as running, with the error as its reason,
until the host is back, the task's time is over, or an hour has passed since it was cancelled.
A poll raises only if it has learned nothing.
"""

import math
import re
from collections import Counter

from daemoncore.errors import RequestError
from gridmanager.batch.adapter import Adapter, RejectedError, SiteError
from gridmanager.batch.commands import Commands, Outcome, foreign_environment
from gridmanager.batch.detached import DetachedAdapter, FullError, on_each
from gridmanager.batch.hosts import Host
from gridmanager.batch.kinds import Access

# Nothing that ssh could take for an option, or that a ProxyCommand's shell would read.
_HOST = re.compile(r"[\w\[:][\w.@:/%\[\]-]*", re.ASCII)
_ROOT = '"${XDG_STATE_HOME:-$HOME/.local/state}/kuntur/nodes"'


def open_adapter(access: Access) -> Adapter:
    if not access.hosts:
        raise RequestError("an ssh site needs at least one host")
    for host in access.hosts:
        if not _HOST.fullmatch(host):
            raise RequestError(f"{host!r} is not a host: write NAME or USER@NAME")
    return DetachedAdapter(access, SshHosts(access))


class SshHosts:
    is_bounded = True

    def __init__(self, access: Access) -> None:
        self._hosts = Counter(access.hosts)
        self._failures: Counter[str] = Counter()
        self._commands = Commands(access, foreign_environment())
        connect_seconds = math.ceil(min(access.patience_seconds, 15))
        # Of two values ssh takes the first, so the user's options overrule only the last one.
        self._options = [
            "-T", "-oBatchMode=yes", "-oRemoteCommand=none", "-oClearAllForwardings=yes",
            *access.ssh_options, f"-oConnectTimeout={connect_seconds}",
        ]  # fmt: skip

    def host(self, name: str) -> Host:
        async def shell(script: bytes) -> Outcome:
            words = [*self._options, "--", name, "/bin/sh", "-s"]
            try:
                outcome = await self._commands.run("ssh", *words, feed=script)
            except SiteError as error:
                raise SiteError(f"{name}: {error}") from error
            return outcome._replace(words=["ssh", name])

        return Host(_ROOT, shell)

    async def choose(self, count: int, taken: Counter[str]) -> list[str]:
        total = self._hosts.total()
        if count > total:
            raise RejectedError(f"{count} nodes are asked for, and the site has hosts for {total}")
        free = sorted((self._hosts - taken).elements(), key=lambda host: self._failures[host])
        trouble = [f"{total - len(free)} of the site's {total} hosts are busy"] * (
            len(free) < total
        )
        chosen: list[str] = []
        # A greeting commits to nothing, so the next host can stand in for one that fails.
        while 0 < (missing := count - len(chosen)) <= len(free):
            tried, free = free[:missing], free[missing:]
            _, errors = await on_each({host: self.host(host).greet() for host in set(tried)})
            chosen += [host for host in tried if host not in errors]
            free = [host for host in free if host not in errors]
            self._failures.update(errors.keys())
            trouble += map(str, errors.values())
        if len(chosen) < count:
            kind = FullError if taken else SiteError
            raise kind(f"too few hosts are free: {'; '.join(trouble[:4])}")
        return chosen
