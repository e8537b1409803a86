"""What condor_watch_q shows, as lines of styled text."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from kuntur.cli.tables import printable
from kuntur.watch.progress import Grouping, Progress, Stage


class _Look(NamedTuple):
    heading: str
    mark: str  # So that a bar can be read without colour.
    style: str


_LOOKS = {
    Stage.DONE: _Look("DONE", "#", "green"),
    Stage.FAILED: _Look("FAILED", "x", "red"),
    Stage.REMOVED: _Look("REMOVED", "/", "magenta"),
    Stage.RUNNING: _Look("RUN", "=", "cyan"),
    Stage.HELD: _Look("HELD", "!", "bold red"),
    Stage.IDLE: _Look("IDLE", "-", "yellow"),
    Stage.LATER: _Look("LATER", ".", "dim"),
}
_ALWAYS_SHOWN = (Stage.DONE, Stage.RUNNING, Stage.IDLE)
_NARROWEST_BAR, _WIDEST_BAR, _NARROWEST_NAME = 10, 50, 12


class Layout(NamedTuple):
    grouping: Grouping = Grouping.BATCH
    table: bool = True
    progress: bool = True
    row_progress: bool = True
    summary: bool = True
    percentages: bool = False
    abbreviate: bool = False


def lines(
    batches: Sequence[Progress], layout: Layout, width: int, height: int | None = None
) -> list[Text]:
    """With `height`, the table is cut to fit, and finished batches are left out first."""
    counts = sum((batch.counts for batch in batches), Counter[Stage]())
    foot = [bar(counts, width - 2)] * layout.progress
    foot += [_summary(counts, layout.percentages)] * layout.summary
    if not layout.table:
        return foot
    shown, notes = list(batches), []
    if height is not None and len(shown) > (room := max(2, height - len(foot) - 2)):
        places = sorted(range(len(shown)), key=lambda at: not shown[at].is_active)[: room - 1]
        notes = [Text(f"... and {len(shown) - len(places)} more", "dim")]
        shown = [shown[at] for at in sorted(places)]
    return [*_table(shown, counts, layout, width), *notes, *([Text(), *foot] if foot else [])]


def bar(counts: Counter[Stage], cells: int) -> Text:
    """Each stage that has a job gets a cell, so one held job among thousands is seen."""
    present, total = [stage for stage in Stage if counts[stage] > 0], counts.total()
    spare, before, text = max(0, cells - len(present)), 0, Text("[")
    for stage in present:
        after = before + counts[stage]
        size = 1 + spare * after // total - spare * before // total
        text.append(_LOOKS[stage].mark * size, _LOOKS[stage].style)
        before = after
    return text.append("]" if present else " " * cells + "]")


def _summary(counts: Counter[Stage], percentages: bool) -> Text:
    total, parts = counts.total(), []
    for stage in Stage:
        if count := counts[stage]:
            share = f"{count / total:.1%}" if percentages else str(count)
            parts.append(Text(f"{share} {stage}", _LOOKS[stage].style))
    return Text(f"Total: {total} job{'s' * (total != 1)}; ") + Text(", ").join(parts)


def _table(
    batches: list[Progress], totals: Counter[Stage], layout: Layout, width: int
) -> list[Text]:
    stages = [stage for stage in Stage if totals[stage] or stage in _ALWAYS_SHOWN]
    has_owners = len({batch.owner for batch in batches} - {""}) > 1
    headings = [_LOOKS[stage].heading for stage in stages]
    rows = [[layout.grouping.upper(), *headings, "TOTAL", "JOB_IDS"]]
    for batch in batches:
        name = f"{batch.owner}: " * (has_owners and bool(batch.owner)) + _name(batch, layout)
        numbers = [*(batch.counts[stage] for stage in stages), batch.counts.total()]
        rows.append([printable(name), *(str(number or "-") for number in numbers), batch.ids])
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    room = width - sum(widths[1:]) - 2 * (len(widths) - 1)
    widths[0] = min(widths[0], max(_NARROWEST_NAME, room - (_NARROWEST_BAR + 4)))
    cells = min(_WIDEST_BAR, room - widths[0] - 4)

    table = []
    for batch_or_none, (name, *figures, ids) in zip([None, *batches], rows, strict=True):
        line = _fitted(name, widths[0], keep_end=layout.grouping is Grouping.LOG)
        for stage, figure, size in zip([*stages, None], figures, widths[1:-1], strict=True):
            style = _LOOKS[stage].style if stage and batch_or_none and figure != "-" else ""
            line.append("  ").append(figure.rjust(size), style)
        line.append("  " + ids.ljust(widths[-1]))
        if batch_or_none and layout.row_progress and cells >= _NARROWEST_BAR:
            line.append("  ").append(bar(batch_or_none.counts, cells))
        line.rstrip()
        table.append(line)
    table[0].stylize("bold")
    return table


def _fitted(name: str, cells: int, keep_end: bool) -> Text:
    text = Text(name[::-1] if keep_end else name)
    text.truncate(cells, overflow="ellipsis")
    kept = text.plain[::-1] if keep_end else text.plain
    return Text(kept + " " * (cells - cell_len(kept)))


def _name(batch: Progress, layout: Layout) -> str:
    if layout.grouping is not Grouping.LOG or not os.path.isabs(batch.name):
        return batch.name
    path = min(batch.name, os.path.relpath(batch.name), key=len)
    *folders, file = path.split("/")
    return "/".join([*(each[:2] for each in folders), file]) if layout.abbreviate else path
