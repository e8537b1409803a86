"""condor_status: shows the pool's slots and daemons."""

from typing import NamedTuple

from daemoncore.wire.collector_pb2 import AdKind
from kuntur.cli.entry import CommandError, command
from kuntur.cli.expressions import all_of, any_of, constraints, string_literal, typed_expression
from kuntur.cli.flags import VERSION, CommandLine, Flag, Usage, lacking
from kuntur.cli.pool_flags import open_session
from kuntur.cli.pool_source import PoolSource
from kuntur.cli.query import QUERY_FLAGS, chosen_output, write


class _Mode(NamedTuple):
    flag: Flag
    kind: AdKind = AdKind.SLOT_AD
    constraint: str = ""


_MODES = (
    _Mode(
        Flag("cod", "Claims for computing on demand"),
        constraint="NumCODClaims > 0",
    ),
    _Mode(Flag("com|pact", "A line for each machine")),
    _Mode(Flag("stat|e", "Slots, with the time in their state")),
    _Mode(
        Flag("av|ailable", "Slots that can take a job"),
        constraint='State == "Unclaimed" && Cpus > 0',
    ),
    _Mode(
        Flag("cl|aimed", "Claimed slots, and who has them"),
        constraint='State == "Claimed"',
    ),
    _Mode(
        Flag("r|un", "The same as -claimed"),
        constraint='State == "Claimed"',
    ),
    _Mode(Flag("sl|ots", "Slots (the default)", aliases=("star|td",))),
    _Mode(Flag("sc|hedds", "Schedds"), AdKind.SCHEDD_AD),
    _Mode(
        Flag("sub|mitters", "Users who have jobs", aliases=("subm|ittors",)), AdKind.SUBMITTER_AD
    ),
    _Mode(Flag("req|uests", "What idle jobs ask the negotiator for"), AdKind.REQUEST_AD),
    _Mode(Flag("n|egotiators", "Negotiators"), AdKind.NEGOTIATOR_AD),
    _Mode(Flag("m|asters", "Masters"), AdKind.MASTER_AD),
    _Mode(Flag("col|lectors", "Collectors"), AdKind.COLLECTOR_AD),
    _Mode(Flag("an|y", "Ads of every kind"), AdKind.ANY_AD),
)
USAGE = Usage(
    "condor_status",
    "[OPTIONS] [NAME | MACHINE]...",
    "Show the pool's slots, or its daemons.",
    (
        *(mode.flag for mode in _MODES),
        Flag("t|otals", "Only the summary"),
        Flag("so|rt", "Order by this value, lowest first; may be repeated", ("EXPR",)),
        Flag("na|me", "Only what has this name, or is on this machine", ("NAME",)),
        *QUERY_FLAGS,
        VERSION,
        lacking("ab|sent", "machines that have left the pool"),
        lacking("ad|s", "ads from a file"),
        lacking("da|ta", "transfer statistics"),
        lacking("def|rag", "the defragmentation daemon"),
        lacking("dir|ect", "ads straight from a daemon"),
        lacking("gen|eric", "generic ads"),
        lacking("gp|us", "a table of GPUs"),
        lacking("gr|id", "grid resources"),
        lacking("ja|va", "machines that have Java"),
        lacking("mer|ge", "a comparison with ads in a file"),
        lacking("nat|ural", "another order; -sort works"),
        lacking("se|rver", "benchmark figures"),
        lacking("stati|stics", "a daemon's statistics"),
        lacking("subs|ystem", "ads by type; try -any with a constraint on MyType"),
        lacking("ta|rget", "values against an ad from a file"),
        lacking("vm", "machines that run virtual machines"),
    ),
    "condor_status -avail -sort Memory -af:h Name Cpus Memory",
)


@command
def main(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    modes, output, limit = _modes(line), chosen_output(line), line.integer("limit", 1)
    if output is not None and line.has("totals"):
        raise USAGE.error("-totals prints no ads, so it can't go with -af, -long or -json.")
    names = [*line.words, *line.values("name")]
    clauses = [*(mode.constraint for mode in modes), *constraints(line)]
    if output is not None and line.has("compact"):
        clauses.append("DynamicSlot =!= true")
    sort_by = [typed_expression(key) for key in line.values("sort") if key.lower() != "no"]
    source = PoolSource(
        open_session(line).collector(),
        modes[0].kind if modes else AdKind.SLOT_AD,
        all_of([*clauses, any_of(map(_has_name, names))]),
        limit,
        sort_by,
    )
    if output is not None:
        write(output.lines(source))
        return 0
    from kuntur.cli.status_views import view_and_rows

    view, rows = view_and_rows(line, source)
    if names and not rows and not any(clauses):
        raise CommandError(f"the pool has nothing of this kind named '{names[0]}'.")
    write(view.lines(rows, line.has("totals")))
    return 0


def _modes(line: CommandLine) -> list[_Mode]:
    modes = [mode for mode in _MODES if line.has(mode.flag.full_name)]
    for mode in modes:
        if mode.kind != modes[0].kind:
            first, second = modes[0].flag.full_name, mode.flag.full_name
            raise USAGE.error(f"-{first} and -{second} show different ads; choose one.")
    return modes


def _has_name(name: str) -> str:
    """A host's name may be given without its domain."""
    whole, start = string_literal(name), string_literal(name + ".")
    return " || ".join(
        f"{attribute} == {whole} || substr({attribute}, 0, size({start})) == {start}"
        for attribute in ("Name", "Machine")
    )
