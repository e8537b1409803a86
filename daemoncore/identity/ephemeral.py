"""Machines that come and go. The registry knows them by their names."""

import re
import secrets

_DOMAIN = ".ephemeral"


def unique_label(host: str) -> str:
    """Several machines may have one host name, at once or in turn."""
    label = re.sub(r"[^a-z0-9]+", "-", host.partition(".")[0].lower()).strip("-")[:40]
    return f"{label or 'node'}-{secrets.token_hex(3)}"


def ephemeral_name(host: str) -> str:
    return unique_label(host) + _DOMAIN


def is_ephemeral(name: str) -> bool:
    return name.lower().endswith(_DOMAIN)
