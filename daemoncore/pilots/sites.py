"""The sites that supply workers, as the config describes them."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from condorfiles.config import Config, ConfigError
from condorfiles.config.loading import config_from_text
from daemoncore.folder import PoolFolder
from daemoncore.identity.login import account_name

KINDS = ("slurm", "condor", "ssh", "local")
NAME = r"[a-z][a-z0-9]{0,15}"
EVERYBODY = "*"

_USUAL_NODES = {"slurm": 4, "condor": 4, "local": 1}
_MIB_PER_CORE = 2048
_KINDS_THAT_READ = {
    "QUEUE": ("slurm",),
    "PROJECT": ("slurm", "condor"),
    "OPTIONS": ("slurm", "condor"),
    "BIN": ("slurm", "condor", "ssh"),
    "HOSTS": ("ssh",),
    "SSH_OPTIONS": ("ssh",),
}


class Route(NamedTuple):
    """All that it takes to reach a site. Each block keeps its own, and so outlives a change."""

    kind: str
    folder: str
    bin_folder: str = ""
    wrapper: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    ssh_options: tuple[str, ...] = ()


class Site(NamedTuple):
    name: str
    route: Route
    users: tuple[str, ...]
    max_nodes: int
    max_blocks: int
    min_block_nodes: int
    max_block_nodes: int
    requested_nodes: int
    request_id: str
    keeps: bool
    seconds: float
    idle_seconds: float
    drain_seconds: float
    cpus: int  # For these three, 0 leaves it to the site.
    memory_mib: int
    gpus: int
    queue: str
    project: str
    options: tuple[str, ...]
    python: str
    setup: str
    scratch: str
    files_domain: str
    start: str
    settings: str  # The text of its file.

    @property
    def request(self) -> str:
        """What tells one request for a block from the next. Empty if there is none."""
        return f"{self.requested_nodes} {self.request_id}" if self.requested_nodes else ""


def serves_others(config: Config) -> bool:
    """Whether root has started, or is about to start, the pool for all accounts."""
    is_roots = not os.geteuid() or PoolFolder.of(config).accounts.is_dir()
    return config.flag("SHARED_POOL") and not config.flag("OWNER_ONLY_POOL") and is_roots


def read_sites(config: Config) -> list[Site]:
    """Raises ConfigError. Machines may share a config, in which only the central one has sites."""
    names = dict.fromkeys(name.lower() for name in config.words("PILOT_SITES"))
    if config.text("REGISTRY_HOST"):
        return []
    if names and not config.flag("SHARED_POOL"):
        raise ConfigError(
            "workers can't join a personal pool. Set OWNER_ONLY_POOL = true and start it with "
            "'kuntur up --shared', or leave PILOT_SITES to 'kuntur pilots add'.",
            config.place("PILOT_SITES"),
        )
    return [_Reader(config, name).site() for name in names]


class _Reader:
    def __init__(self, config: Config, name: str) -> None:
        self._config, self._name = config, name
        if not re.fullmatch(NAME, name):
            raise ConfigError(
                f"'{name}' is no name for a site. Use up to 16 letters and digits, a letter first.",
                config.place("PILOT_SITES"),
            )

    def site(self) -> Site:
        config, route = self._config, self._route()
        requested, seconds = self._integer("NODES"), config.number(self._knob("TIME"))
        usual = 0 if requested else _USUAL_NODES.get(route.kind, len(route.hosts))
        max_nodes = self._integer("MAX_NODES", usual)
        shares = config.flag(self._knob("SHARED_FILES"), route.kind == "local")
        # By default a pool gives a job less than a worker's daemons need.
        usual_mib = _MIB_PER_CORE * self._integer("CPUS", 1) if route.kind == "condor" else 0
        site = Site(
            name=self._name,
            route=route,
            users=self._users(route.kind),
            max_nodes=max_nodes,
            max_blocks=self._integer("MAX_BLOCKS"),
            min_block_nodes=self._integer("MIN_BLOCK_NODES"),
            max_block_nodes=self._integer("MAX_BLOCK_NODES", sys.maxsize),
            requested_nodes=requested,
            request_id=self._text("REQUEST_ID"),
            keeps=config.flag(self._knob("KEEP")),
            seconds=seconds,
            idle_seconds=config.number(self._knob("IDLE_TIME")),
            drain_seconds=config.number(self._knob("DRAIN_TIME"), min(120, max(1, seconds / 10))),
            cpus=self._integer("CPUS"),
            memory_mib=self._integer("MEMORY", usual_mib),
            gpus=self._integer("GPUS"),
            queue=self._text("QUEUE"),
            project=self._text("PROJECT"),
            options=self._shell_words("OPTIONS"),
            python=self._text("PYTHON") or sys.executable,
            setup=self._text("SETUP"),
            scratch=self._absolute("SCRATCH"),
            files_domain=config.text("FILESYSTEM_DOMAIN") if shares else f"{self._name}.pilot",
            start=self._text("START"),
            settings=self._settings(),
        )
        self._check_sizes(site)
        return site

    def _route(self) -> Route:
        if (kind := self._text("KIND").lower()) not in KINDS:
            raise self._error("KIND", f"must be one of {', '.join(KINDS)}.")
        for part, kinds in _KINDS_THAT_READ.items():
            if self._text(part) and kind not in kinds:
                raise self._error(part, f"is for {' and '.join(kinds)}, not {kind}. Leave it out.")
        usual = PoolFolder.of(self._config).private / "pilots"
        route = Route(
            kind,
            str(Path(self._absolute("FOLDER") or usual, f"{self._name}-{kind}")),
            self._absolute("BIN"),
            self._shell_words("WRAPPER"),
            tuple(self._config.words(self._knob("HOSTS"))),
            self._shell_words("SSH_OPTIONS"),
        )
        if kind == "ssh" and not route.hosts:
            raise self._error("HOSTS", "must name the hosts on which workers are to run.")
        if odd := [host for host in route.hosts if host.startswith("-")]:
            raise self._error("HOSTS", f"has '{odd[0]}', which is not a host.")
        if kind == "condor" and not (route.wrapper or route.bin_folder):
            example = "'env CONDOR_CONFIG=FILE'"
            raise self._error(
                "WRAPPER", f"must lead commands to the other pool, as {example} does."
            )
        return route

    def _users(self, kind: str) -> tuple[str, ...]:
        users = tuple(self._config.words(self._knob("USERS")))
        if odd := [user for user in users if not re.fullmatch(r"\*|\w[\w.-]*", user)]:
            raise self._error("USERS", f"has '{odd[0]}'. Give accounts without a domain, or *.")
        if not serves_others(self._config):
            return users or (account_name(os.geteuid()),)
        if kind == "local":
            raise self._error(
                "KIND", "can't be local here, where jobs could then read the pool's keys."
            )
        if not users:
            raise self._error(
                "USERS",
                "must say whose jobs the workers take, or be *. Those jobs all run under one "
                "account at the site, and can do whatever it can.",
            )
        return users

    def _check_sizes(self, site: Site) -> None:
        if not (site.max_nodes or site.requested_nodes):
            raise self._error("MAX_NODES", "is 0, so the site would do nothing. Raise it.")
        if site.keeps and not site.requested_nodes:
            raise self._error("KEEP", f"needs {self._knob('NODES')}, the nodes to keep.")
        if site.min_block_nodes > min(site.max_block_nodes, site.max_nodes or sys.maxsize):
            raise self._error("MIN_BLOCK_NODES", "is more than the site or a block may have.")
        if site.requested_nodes > site.max_block_nodes:
            raise self._error("NODES", f"is more than {self._knob('MAX_BLOCK_NODES')}.")
        if site.drain_seconds >= site.seconds:
            raise self._error("DRAIN_TIME", f"must be less than {self._knob('TIME')}.")
        for part, nodes in (("MAX_NODES", site.max_nodes), ("NODES", site.requested_nodes)):
            if 0 < (hosts := len(site.route.hosts)) < nodes:
                raise self._error(part, f"is {nodes}, and the site has {hosts} host(s).")

    def _settings(self) -> str:
        if not (path := self._absolute("SETTINGS")):
            return ""
        try:
            text = Path(path).read_text(errors="replace")
            if problems := config_from_text(text, "STARTD").check():
                raise problems[0]
        except OSError as error:
            raise self._error("SETTINGS", f"can't be read: {path}: {error.strerror}.") from None
        except ConfigError as error:
            raise ConfigError(str(error).replace("<text>", path)) from None
        return text

    def _absolute(self, part: str) -> str:
        if (text := self._text(part)) and not text.startswith("/"):
            raise self._error(part, f"must be a full path, not '{text}'.")
        return text

    def _shell_words(self, part: str) -> tuple[str, ...]:
        try:
            return tuple(shlex.split(self._text(part)))
        except ValueError as error:
            raise self._error(part, f"can't be split into words: {str(error).lower()}.") from None

    def _integer(self, part: str, default: int = 0) -> int:
        return self._config.integer(self._knob(part), default)

    def _text(self, part: str) -> str:
        return self._config.text(self._knob(part))

    def _knob(self, part: str) -> str:
        return f"PILOT_{self._name.upper()}_{part}"

    def _error(self, part: str, problem: str) -> ConfigError:
        place = self._config.place(self._knob(part)) or self._config.place("PILOT_SITES")
        return ConfigError(f"{self._knob(part)} {problem}", place)
