"""The kinds of batch system. Each has a module of its name, with an `open_adapter`."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from gridmanager.batch.adapter import Adapter

KINDS = ("slurm", "condor", "ssh", "local")


class Access(NamedTuple):
    """How to reach one site."""

    folder: Path  # The adapter's own, and private. Slurm's nodes must see it too.
    patience_seconds: float = 60  # For one command.
    bin_folder: str = ""  # Where the site's commands are, if not on PATH.
    # Words before each command, such as `env CONDOR_CONFIG=FILE`.
    wrapper: Sequence[str] = ()
    hosts: Sequence[str] = ()  # For ssh. Each holds one node at a time.
    ssh_options: Sequence[str] = ()


def open_adapter(kind: str, access: Access) -> Adapter:
    """`kind` is one of KINDS. It runs no command, and raises RequestError for a bad `access`."""
    adapter: Adapter = import_module(f"gridmanager.batch.{kind}").open_adapter(access)
    return adapter
