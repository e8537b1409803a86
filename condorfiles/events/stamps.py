"""The time of an event, as logs write it."""

import re
import time

# Old logs have no year. HTCondor can be told to add fractions of a second, or to write UTC.
STAMP = (
    r"(?:(?P<year>[0-9]{4})-)?(?P<month>[01][0-9])[-/](?P<day>[0-3][0-9])[ T]"
    r"(?P<hour>[0-9]{2}):(?P<minute>[0-9]{2}):(?P<second>[0-9]{2})"
    r"(?P<fraction>\.[0-9]+)?(?P<utc>Z?)"
)


def seconds_of(stamp: re.Match[str]) -> float:
    def in_year(year: int) -> float:
        parts = stamp.group("month", "day", "hour", "minute", "second")
        month, day, hour, minute, second = map(int, parts)
        if stamp["utc"]:
            from calendar import timegm

            return timegm((max(year, 1), min(max(month, 1), 12), day, hour, minute, second))
        return time.mktime((year, month, day, hour, minute, second, 0, 0, -1))

    if stamp["year"]:
        seconds = in_year(int(stamp["year"]))
    else:
        year = time.localtime().tm_year
        seconds = in_year(year if in_year(year) < time.time() + 86400 else year - 1)
    return seconds + float(stamp["fraction"] or 0)
