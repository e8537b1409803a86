"""condor_ping: shows who the pool takes you for, and what you may do at its daemons."""

import sys

from daemoncore.clients.ping import ping
from daemoncore.errors import PoolError
from daemoncore.identity.caller import Level
from daemoncore.wire.ping_pb2 import Decision, Standing
from kuntur.cli.entry import command
from kuntur.cli.flags import VERSION, CommandLine, Flag, Usage, lacking
from kuntur.cli.pool_flags import ADDRESS, DEBUG, POOL, open_session
from kuntur.cli.tables import printable

_ROLES = ("schedd", "collector", "negotiator", "master")
_LEVELS = [level.value for level in Level]

USAGE = Usage(
    "condor_ping",
    "[OPTIONS] [ALL | LEVEL...]",
    "Show who the pool takes you for, and what you may do. With no arguments, ask each daemon.\n"
    f"The levels are {', '.join(_LEVELS)}. It fails if one that you name is denied.",
    (
        Flag("ty|pe", f"Ask this daemon: {', '.join(_ROLES)}", ("DAEMON",)),
        Flag("n|ame", "Ask the daemon of this name, not the local one", ("NAME",)),
        POOL,
        Flag("q|uiet", "Print nothing but errors"),
        Flag("ta|ble", "Print a table with the reasons, as when no level is named"),
        Flag("verb|ose", "The same as -table"),
        VERSION,
        ADDRESS,
        DEBUG,
        lacking("c|onfig", "another config file; set CONDOR_CONFIG"),
        lacking("l|ong", "the result as an ad"),
    ),
    "condor_ping -type collector READ ADMINISTRATOR",
)


@command
def main(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    named, roles = _named_levels(line), _roles(line)
    session, answers, status = open_session(line), 0, 0
    for role in roles:
        try:
            standing = ping(session.reach(role, line.value("name"))[0])
        except PoolError as error:
            if len(roles) == 1:
                raise
            sys.stdout.flush()
            print(f"The {role} was not asked: {error}", file=sys.stderr)
            continue
        answers += 1
        decisions = [each for each in standing.decisions if each.level in (named or _LEVELS)]
        if named and not all(each.allowed for each in decisions):
            status = 1
        if line.has("quiet"):
            continue
        if not named or line.has("table") or line.has("verbose"):
            print(_table(role, standing, decisions))
        else:
            print("\n".join(_sentence(role, standing, each) for each in decisions))
    return status if answers else 1


def _named_levels(line: CommandLine) -> list[str]:
    """Empty for all of them."""
    words = [word.upper() for word in line.words]
    if unknown := [word for word in words if word not in (*_LEVELS, "ALL")]:
        choice = ", ".join(_LEVELS)
        raise USAGE.error(f"there is no level '{printable(unknown[0])}'. Choose from {choice}.")
    return [] if "ALL" in words else words


def _roles(line: CommandLine) -> list[str]:
    role = (line.value("type") or "").lower()
    if role == "startd":
        raise USAGE.error("a startd has no port. Its orders pass the collector, so ask that.")
    if role and role not in _ROLES:
        raise USAGE.error(f"-type must be one of {', '.join(_ROLES)}.")
    return [role or "schedd"] if role or line.words or line.has("name") else list(_ROLES)


def _sentence(role: str, standing: Standing, decision: Decision) -> str:
    outcome = "succeeded" if decision.allowed else "failed"
    return printable(
        f"{decision.level} {outcome} as {standing.identity} at the {role}: {decision.reason}."
    )


def _table(role: str, standing: Standing, decisions: list[Decision]) -> str:
    origin = ", ".join(filter(None, (standing.machine, standing.address))) or "this machine"
    rank = ", a queue super user" if standing.is_super_user and role == "schedd" else ""
    lines = [f"At the {role} you are {standing.identity} (from {origin}){rank}."]
    for each in decisions:
        lines.append(f"  {each.level:13}  {'ALLOW' if each.allowed else 'DENY':5}  {each.reason}")
    return "\n".join(map(printable, lines))
