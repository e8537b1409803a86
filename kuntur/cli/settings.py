"""The config of a command that works on a running pool."""

from condorfiles.config import Config
from daemoncore.clients.tolerant_config import tolerant_config
from kuntur.cli.entry import warn


def command_config(subsystem: str = "TOOL") -> Config:
    return tolerant_config(subsystem, warn)
