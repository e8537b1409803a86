"""condor_watch_q: shows the progress of batches until it is told to stop."""

import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing

from rich.text import Text

from daemoncore.clients.session import Session
from daemoncore.errors import PoolError
from kuntur.api.job_ids import expression_for_nodes
from kuntur.cli.entry import CommandError, command
from kuntur.cli.expressions import any_of, string_literal
from kuntur.cli.flags import CommandLine, Flag, Usage, lacking
from kuntur.cli.job_selection import owner_name
from kuntur.cli.settings import command_config
from kuntur.cli.tables import printable
from kuntur.watch import view
from kuntur.watch.exits import Exit
from kuntur.watch.logs import LogTracker
from kuntur.watch.pacing import Pace, check_is_up
from kuntur.watch.progress import Grouping, Progress
from kuntur.watch.screen import Screen
from kuntur.watch.tracker import Tracker

_LEAST_PAUSE_SECONDS = 1
_FROM_SCHEDD = ("users", "clusters", "batches", "larger-than")


def _toggle(name: str, what: str, default: str = "") -> Iterator[Flag]:
    yield Flag(name, f"{what} {default or '(the default)'}")
    yield Flag(f"no-{name}", "Don't")


USAGE = Usage(
    "condor_watch_q",
    "[options]",
    "Show the progress of each batch, live, until Ctrl-C. By default, of your own jobs.",
    (
        Flag("us|ers", "Follow these users' jobs", ("USER",), ("u",), greedy=True),
        Flag("cl|usters", "Follow these clusters or DAGs", ("ID",), ("c",), greedy=True),
        Flag("b|atches", "Follow the batches of these names", ("NAME",), greedy=True),
        Flag("f|iles", "Follow these event logs, which needs no pool", ("LOG",), greedy=True),
        Flag("l|arger-than", "Follow the clusters from this one on", ("ID",)),
        Flag("coll|ector", "Use the pool whose collector is there", ("HOST[:PORT]",), ("pool",)),
        Flag("sc|hedd", "Use this schedd, not the local one", ("NAME",), ("name",)),
        Flag(
            "e|xit",
            "End when all, any or none of the jobs are active, done, idle, running,\n"
            "held, failed or removed. The first condition that is met counts",
            ("GROUPER,STATE[,STATUS]",),
        ),
        Flag("g|roupby", "A row for each batch (the default), cluster or log", ("WHAT",)),
        *_toggle("t|able", "Show the table"),
        *_toggle("p|rogress", "Show a bar for all jobs"),
        *_toggle("ro|w-progress", "Show a bar in each row"),
        *_toggle("su|mmary", "Show the totals"),
        Flag("summary-|type", "totals (the default) or percentages", ("TYPE",)),
        *_toggle("up|dated-at", "Show the time"),
        *_toggle("a|bbreviate", "Shorten the folders", "in a log's path"),
        *_toggle("colo|r", "Use colours", "(the default on a terminal)"),
        *_toggle("re|fresh", "Redraw in place", "(the default on a terminal)"),
        lacking("d|ebug", "a trace of the command's own work"),
    ),
    "condor_watch_q -clusters 12 -exit all,done,0 -exit any,held,1",
)


class _Queue:
    """The jobs that the command line chooses at a schedd."""

    def __init__(self, line: CommandLine) -> None:
        self._config, self._line = command_config(), line
        clusters = [_cluster("clusters", word) for word in line.values("clusters")]
        users = [owner_name(word) for word in line.values("users")]
        if not any(map(line.has, _FROM_SCHEDD)):
            users = [self._session().user.partition("@")[0]]
        starts = [_cluster("larger-than", word) for word in line.values("larger-than")]
        clauses = [
            *(f"Owner =?= {string_literal(user)}" for user in users),
            *(f"JobBatchName =?= {string_literal(name)}" for name in line.values("batches")),
            *(f"ClusterId >= {start}" for start in starts),
            *(f"ClusterId == {n} || {expression_for_nodes(n)}" for n in clusters),
        ]
        self.tracker = Tracker(any_of(clauses), clusters, splits_clusters=line.has("batches"))

    def refresh(self) -> None:
        session, name = self._session(), self._line.value("schedd")
        if name is None:
            check_is_up(session, "schedd")
        with closing(session.schedd(name)) as schedd:
            self.tracker.refresh(schedd)

    def _session(self) -> Session:
        return Session(self._config, self._line.value("collector"))


@command
def main(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if line.words:
        raise USAGE.error(f"'{line.words[0]}' belongs to no option, such as -clusters or -users.")
    try:
        return _watch(line)
    except KeyboardInterrupt:
        return 0


def _watch(line: CommandLine) -> int:
    layout, exits = _layout(line), [Exit.parse(text) for text in line.values("exit")]
    is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    color = _is_on(line, "color", is_terminal and not os.environ.get("NO_COLOR"))
    screen = Screen(color=color, refresh=_is_on(line, "refresh", is_terminal))
    logs = [LogTracker(path) for path in dict.fromkeys(map(os.path.abspath, line.values("files")))]
    queue = _Queue(line) if not logs or any(map(line.has, _FROM_SCHEDD)) else None
    pace, batches, updated = Pace(_LEAST_PAUSE_SECONDS), list[Progress](), ""
    while True:
        began_at, trouble = time.monotonic(), []
        try:
            batches = _read(queue, logs, layout.grouping)
            updated = time.strftime("Updated at %Y-%m-%d %H:%M:%S")
        except PoolError as error:
            if not updated:
                raise
            trouble = [Text(f"No news, still trying: {printable(str(error))}", "bold red")]
        pause_seconds = pace.pause_after(0 if trouble else time.monotonic() - began_at)
        if not batches:
            print("No jobs found.")
            return 0
        footer = [Text(updated, "dim")] * _is_on(line, "updated-at")
        width, height = screen.size()
        room = height and height - len(footer) - len(trouble)
        screen.show(view.lines(batches, layout, width, room) + trouble, footer)
        if met := next((each for each in exits if each.is_met(batches)), None):
            print(f"Exiting with status {met.status}: {met.grouper} {met.state}.")
            return met.status
        time.sleep(pause_seconds)


def _read(queue: _Queue | None, logs: Sequence[LogTracker], grouping: Grouping) -> list[Progress]:
    """A cluster that is both at the schedd and in a log, or in two logs, counts once."""
    batches, counted = list[Progress](), set[int]()
    if queue:
        queue.refresh()
        batches, counted = queue.tracker.progress(grouping), queue.tracker.clusters()
    for log in logs:
        log.refresh()
        batches += log.progress(grouping, but=counted)
        counted |= log.clusters
    return batches


def _layout(line: CommandLine) -> view.Layout:
    return view.Layout(
        Grouping(_choice(line, "groupby", list(Grouping))),
        table=_is_on(line, "table"),
        progress=_is_on(line, "progress"),
        row_progress=_is_on(line, "row-progress"),
        summary=_is_on(line, "summary"),
        percentages=_choice(line, "summary-type", ("totals", "percentages")) == "percentages",
        abbreviate=_is_on(line, "abbreviate", default=False),
    )


def _is_on(line: CommandLine, name: str, default: bool = True) -> bool:
    given = [use.name for use in line.uses if use.name in (name, f"no-{name}")]
    return given[-1] == name if given else default


def _choice(line: CommandLine, flag: str, choices: Sequence[str]) -> str:
    if (given := line.value(flag)) is not None and given not in choices:
        raise CommandError(f"-{flag} needs one of {', '.join(choices)}, not '{printable(given)}'.")
    return given or choices[0]


def _cluster(flag: str, word: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", word):
        raise CommandError(f"-{flag} needs a cluster's id, such as 12, not '{printable(word)}'.")
    return int(word)
