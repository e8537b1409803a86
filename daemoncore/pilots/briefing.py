"""What a worker is told on its standard input, and the policy that comes of it."""

import json
from typing import NamedTuple

from classad import ClassAd, ExprTree
from classad.references import reads
from classad.stored import unparse
from condorfiles.config import Config, ConfigError
from condorfiles.config.loading import config_from_text
from condorfiles.macros import escape_dollars
from daemoncore.pilots.names import BLOCK, ENDS_AT, SITE, TIME_LEFT
from daemoncore.pilots.sites import EVERYBODY, Site, read_sites
from daemoncore.requests import declares_at_most

# The site's account need not be the job's owner, so START says whose jobs may run. Another
# pool's schedd could name any Owner.
_SETTINGS = """\
MachineMaxVacateTime = {vacate_seconds}
{own}

OWNER_ONLY_POOL = true
RUN_OTHERS_JOBS_WITHOUT_ROOT = true
RUN_OTHER_POOLS_JOBS = {takes_all}
FILESYSTEM_DOMAIN = {domain}
{SITE} = "{site}"
{BLOCK} = "{tag}"
{TIME_LEFT} = {ENDS_AT} - time()
STARTD_ATTRS = $(STARTD_ATTRS) {SITE} {BLOCK} {ENDS_AT} {TIME_LEFT}
START = ($(START)) && {start}
"""
_NAMES = {"SITE": SITE, "BLOCK": BLOCK, "ENDS_AT": ENDS_AT, "TIME_LEFT": TIME_LEFT}


class Briefing(NamedTuple):
    invite: str
    tag: str
    settings: str
    seconds: float
    drain_seconds: float
    lost_seconds: float
    kind: str = ""
    scratch: str = ""
    cpus: int = 0
    memory_mib: int = 0
    gpus: int = 0

    @classmethod
    def parse(cls, text: str) -> "Briefing":
        """Raises ValueError. The site's Kuntur may be older than the pool's."""
        try:
            return cls(**{k: v for k, v in json.loads(text).items() if k in cls._fields})
        except (AttributeError, TypeError) as error:
            raise ValueError(error) from None

    @property
    def text(self) -> str:
        return json.dumps(self._asdict())


def worker_settings(site: Site, tag: str) -> str:
    """All but those that only the node knows."""
    clauses = [f"{TIME_LEFT} > 0", declares_at_most(TIME_LEFT)]
    if EVERYBODY not in site.users:
        clauses.append(" || ".join(f"TARGET.Owner =?= {unparse(user)}" for user in site.users))
    if site.start:
        clauses.append(escape_dollars(unparse(ExprTree(site.start))))
    return _SETTINGS.format(
        vacate_seconds=int(site.drain_seconds / 2),
        own=site.settings,
        domain=site.files_domain,
        site=site.name,
        tag=tag,
        takes_all=EVERYBODY in site.users,
        start=" && ".join(f"({clause})" for clause in clauses),
        **_NAMES,
    )


def policy_ad(site: Site) -> ClassAd:
    """What those settings put in a worker's slots."""
    config = config_from_text(f"{worker_settings(site, '')}{ENDS_AT} = 0\n", "STARTD")
    names = (name for name in config.words("STARTD_ATTRS") if config.defined(name))
    return ClassAd({name: config.expression(name) for name in (*names, "Start")})


def attributes_read(site: Site) -> frozenset[str]:
    """Of jobs, by the site's workers."""
    return reads(policy_ad(site), ["Start"]).other | {"requestgpus"}


def significant_to_pilots(config: Config) -> frozenset[str]:
    """Requests must tell these before any worker is there to read them."""
    try:
        return frozenset().union(*map(attributes_read, read_sites(config)))
    except ConfigError:  # The gridmanager says so.
        return frozenset()
