"""Puts condor_watch_q's frames on a terminal, each over the last, or one after another."""

import shutil
import sys
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

_UP_AND_CLEAR = "\r\x1b[{}A\x1b[J"


class Screen:
    def __init__(self, *, color: bool, refresh: bool) -> None:
        self._refresh, self._shown = refresh, list[Text]()
        self._console = Console(
            force_terminal=color,
            color_system="standard" if color else None,
            no_color=False,
            soft_wrap=True,
        )
        self._body: Sequence[Text] | None = None

    def size(self) -> tuple[int, int | None]:
        """Frames that follow one another may have any height."""
        columns, rows = shutil.get_terminal_size()
        return max(columns - 1, 10), rows - 1 if self._refresh else None

    def show(self, body: Sequence[Text], footer: Sequence[Text]) -> None:
        """Where frames pile up, a new footer alone is not worth one."""
        if not self._refresh and body == self._body:
            return
        (width, height), frame = self.size(), [line.copy() for line in (*body, *footer)]
        if self._refresh:
            frame = frame[:height]
            for line in frame:  # A line that wrapped would leave its rest behind.
                line.truncate(width, overflow="ellipsis")
            # If the window has shrunk, the terminal has wrapped the last frame's lines.
            rows = sum(max(0, line.cell_len - 1) // (width + 1) + 1 for line in self._shown)
            start = _UP_AND_CLEAR.format(rows) if rows else ""
        else:
            start = "" if self._body is None else "\n"
        with self._console.capture() as capture:
            for line in frame:
                self._console.print(line)
        sys.stdout.write(start + capture.get())
        sys.stdout.flush()
        self._body, self._shown = body, frame
