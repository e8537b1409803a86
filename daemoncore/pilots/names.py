"""How a worker is known, in the registry and in its slots' ads."""

import re
import secrets

from daemoncore.identity.ephemeral import unique_label

# In a worker's slots.
SITE, BLOCK = "PilotSite", "PilotBlock"
ENDS_AT = "PilotEndsAt"  # When it begins to drain.
TIME_LEFT = "PilotTimeLeft"  # Until then.

TAG = r"[a-z][a-z0-9]*-[0-9a-f]{8}"

_DOMAIN = ".pilot"


def new_tag(site: str) -> str:
    return f"{site}-{secrets.token_hex(4)}"


def name_pattern(tag: str) -> str:
    return f"*.{tag}{_DOMAIN}"


def worker_name(host: str, tag: str) -> str:
    """Several nodes of one block may share a host."""
    return name_pattern(tag).replace("*", unique_label(host))


def tag_in(name: str) -> str:
    """The block of a worker's name or of a block's pattern. Empty for any other."""
    found = re.fullmatch(rf"[^.]+\.({TAG}){re.escape(_DOMAIN)}", name.lower())
    return found[1] if found else ""
