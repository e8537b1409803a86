"""A site's lines in the pool's root config, as `kuntur pilots add` writes them."""

import re
from collections.abc import Mapping

from condorfiles.macros import escape_dollars


def _heading(name: str) -> str:
    return f"# The site {name}, from 'kuntur pilots add'.\nPILOT_SITES = $(PILOT_SITES) {name}\n"


def with_site(text: str, name: str, values: Mapping[str, str]) -> str:
    lines = (
        f"PILOT_{name.upper()}_{part} = {escape_dollars(value)}\n" for part, value in values.items()
    )
    return f"{without_site(text, name).rstrip(chr(10))}\n\n{_heading(name)}{''.join(lines)}"


def without_site(text: str, name: str) -> str:
    entry = rf"\n?{re.escape(_heading(name))}(?:PILOT_{name.upper()}_\w+ *=.*\n)*"
    return re.sub(entry, "", text)
