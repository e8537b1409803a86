"""The knobs that HTCondor has and Kuntur does not read."""

import re
from enum import Enum
from functools import cache
from pathlib import Path

DAEMONS = (
    *("MASTER", "COLLECTOR", "NEGOTIATOR", "SCHEDD", "STARTD", "SHADOW", "STARTER", "TOOL"),
    *("DEDICATED", "GRIDJOBS"),
    *("SUBMIT", "SHARED_PORT", "DAGMAN", "GRIDMANAGER", "CREDD", "DEFRAG", "JOB_ROUTER", "KBDD"),
)
_PLACEHOLDERS = {
    "*": r"\w+",
    "<N>": "[0-9]+",
    "<DAEMON>": f"(?:{'|'.join(DAEMONS)})",
    "<LEVEL>": "(?:READ|WRITE|ADMINISTRATOR|CONFIG|DAEMON|NEGOTIATOR|OWNER|CLIENT|ADVERTISE_.+)",
}


class Standing(Enum):
    SECURITY = "security"
    UNNEEDED = "unneeded"
    POLICY = "policy"
    UNSUPPORTED = "unsupported"


@cache
def _entries() -> dict[str, Standing]:
    text = Path(__file__).with_name("htcondor_knobs.txt").read_text(encoding="utf-8")
    _, *pieces = re.split(r"(?m)^\[(\w+)\]$", text)
    sections = zip(pieces[::2], pieces[1::2], strict=True)
    return {word: Standing(heading) for heading, words in sections for word in words.split()}


@cache
def plain_names() -> dict[str, Standing]:
    return {word: standing for word, standing in _entries().items() if word.isidentifier()}


@cache
def _patterns() -> list[tuple[re.Pattern[str], Standing]]:
    return [
        (re.compile(re.sub(r"\*|<\w+>", lambda found: _PLACEHOLDERS[found[0]], word)), standing)
        for word, standing in _entries().items()
        if not word.isidentifier()
    ]


def standing_of(name: str) -> Standing | None:
    """`name` is in upper case, with no prefix."""
    matches = (standing for pattern, standing in _patterns() if pattern.fullmatch(name))
    return plain_names().get(name) or next(matches, None)
