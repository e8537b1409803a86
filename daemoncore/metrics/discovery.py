"""Where a machine's metrics are, and who may read them."""

import json
from pathlib import Path

from condorfiles.config import Config
from daemoncore.errors import PoolError
from daemoncore.folder import PoolFolder
from daemoncore.network import LOOPBACK, Port

SHARED_PORT = 9622


def serves_others(config: Config) -> bool:
    return config.flag("SHARED_POOL") and not config.flag("OWNER_ONLY_POOL")


def wanted_port(config: Config) -> Port | None:
    if not config.flag("ENABLE_METRICS"):
        return None
    number = config.integer("METRICS_PORT", SHARED_PORT if serves_others(config) else 0)
    return Port(config.text("METRICS_INTERFACE", LOOPBACK).strip("[]"), number, "METRICS_PORT")


def token_file(config: Config) -> Path | None:
    """Any local account can reach loopback, so a pool for one account always asks for a token."""
    if config.text("METRICS_TOKEN_FILE"):
        return config.path("METRICS_TOKEN_FILE")
    return None if serves_others(config) else PoolFolder.of(config).metrics_token


def read_token(path: Path) -> bytes:
    try:
        token = path.read_bytes().strip()
    except OSError as error:
        raise PoolError(f"can't read the metrics' token in {path}: {error.strerror}.") from None
    if len(token.split()) != 1:
        raise PoolError(f"{path} must hold one word, the metrics' token.")
    return token


def targets_text(address: str) -> str:
    """As Prometheus's file-based discovery reads it."""
    return json.dumps([{"targets": [address]}]) + "\n"


def read_address(folder: PoolFolder) -> str | None:
    try:
        return str(json.loads(folder.metrics_targets.read_bytes())[0]["targets"][0])
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return None
