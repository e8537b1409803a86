"""Follows a log that Kuntur or HTCondor writes, be it plain, XML or JSON."""

import os
import re
from collections.abc import Iterator

from condorfiles.errors import FileError
from condorfiles.events.event import Event
from condorfiles.events.writing import plain_text

_CHUNK_BYTES = 2**20
# Each job chooses its own format, so one log may have several.
_END = rb"\n(\.\.\.|</c>|\})\r?(?=\n)"
_STARTS = {b"</c>": rb"(?m)^<c>\r?$", b"}": rb"(?m)^\{\r?$"}


class EventReader:
    """Holds no open file, so it can be pickled, and it notices a log that was started anew."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(path)
        self._offset = 0
        self._last_bytes = b""  # What comes just before the offset.

    def read(self) -> list[Event]:
        """The whole events that are new. A log that is not there yet has none."""
        return [event for event, _ in self.read_with_text()]

    def read_with_text(self) -> Iterator[tuple[Event, str]]:
        """The same, one by one, each with its plain text up to the closing line."""
        from condorfiles.events.parsing import read_event

        for record, closing in self._records():
            text = record.decode("utf-8", "surrogateescape").replace("\r\n", "\n").rstrip("\r")
            if closing == b"...":
                if found := read_event(text):
                    yield found
            elif event := _read_ad(f"{text}\n{closing.decode()}"):
                yield event, plain_text(event)

    def _records(self) -> Iterator[tuple[bytes, bytes]]:
        """Each comes with its closing line."""
        try:
            with open(self.path, "rb") as file:
                file.seek(self._offset - len(self._last_bytes))
                if file.read(len(self._last_bytes)) != self._last_bytes:
                    self._offset, self._last_bytes = file.seek(0), b""
                data = b""
                while chunk := file.read(_CHUNK_BYTES):
                    data += chunk
                    if len(data) > 16 * _CHUNK_BYTES:
                        raise FileError(f"{self.path} is not an event log: its events never end.")
                    done = 0
                    for record, closing, end in _split(data):
                        self._last_bytes = data[done:end]
                        self._offset += end - done
                        done = end
                        yield record, closing
                    data = data[done:]
        except FileNotFoundError:
            return
        except OSError as error:
            raise FileError(f"can't read the event log {self.path}: {error.strerror}.") from None


def _split(data: bytes) -> Iterator[tuple[bytes, bytes, int]]:
    """Records, their closing lines, and where those end."""
    done = searched = 0
    for end in re.finditer(_END, data):
        start: int | None = done
        if opening := _STARTS.get(end[1]):  # The last one: a writer may have died in mid-event.
            starts = re.compile(opening).finditer(data, searched, end.start())
            start = max((each.start() for each in starts), default=None)
        searched = end.end()
        if start is not None:
            done = end.end() + 1
            yield data[start : end.start()], end[1], done


def _read_ad(text: str) -> Event | None:
    if text.startswith("<"):
        from condorfiles.events.xml_log import read_xml

        return read_xml(text)
    from classad import ClassAdException
    from classad.json_reading import json_ads
    from condorfiles.events.ads import from_ad, plain_value

    try:
        return from_ad(plain_value(next(json_ads(text))))
    except ClassAdException:
        return None
