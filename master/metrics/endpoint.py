"""Opens the metrics' port as the settings say, and makes it known. No failure stops the pool."""

import asyncio
import logging
import os
import secrets
import socket
from contextlib import suppress
from pathlib import Path

from condorfiles.config import Config
from daemoncore.daemon import Daemon
from daemoncore.errors import PoolError
from daemoncore.metrics.discovery import targets_text, token_file, wanted_port
from daemoncore.network import LOOPBACK, Port, join_address
from daemoncore.sockets import accept_all
from master.metrics.web import Web

_log = logging.getLogger(__name__)


class Endpoint:
    def __init__(self, master: Daemon, web: Web) -> None:
        self._master, self._folder, self._web = master, master.folder, web
        self._reconfigured = asyncio.Event()
        web.own_names = _own_names(master.config)
        master.on_reconfig.append(self._on_reconfig)

    async def run(self) -> None:
        while True:
            wanted = _wanted(self._master.config)
            port, self._web.token_file = wanted
            listener = self._open(port)
            work = self._master.spawn(accept_all(listener, self._web.attend)) if listener else None
            is_as_wanted = listener and port and port.number in (0, listener.getsockname()[1])
            while True:  # After a failure, each reconfig tries again.
                await self._reconfigured.wait()
                self._reconfigured.clear()
                if not is_as_wanted or _wanted(self._master.config) != wanted:
                    break
            if work and listener:
                work.cancel()
                await asyncio.wait([work])
                listener.close()

    def withdraw(self) -> None:
        """Or Prometheus would go on calling a port that anybody can take."""
        for path in (self._folder.metrics_targets, self._folder.metrics_token):
            with suppress(OSError):
                path.unlink()

    def _on_reconfig(self, config: Config) -> None:
        self._web.own_names = _own_names(config)
        self._reconfigured.set()

    def _open(self, port: Port | None) -> socket.socket | None:
        self.withdraw()
        if port is None or (listener := _listen(port)) is None:
            return None
        host, number = listener.getsockname()[:2]
        address = join_address(LOOPBACK if host in ("0.0.0.0", "::") else host, number)
        try:
            if self._web.token_file == self._folder.metrics_token:
                # A new one, since the last may have been shown to whoever took the old port.
                _write(self._folder.metrics_token, secrets.token_urlsafe(32), 0o600)
            _write(self._folder.metrics_targets, targets_text(address), 0o644)
        except OSError as error:
            _log.error("No metrics until the next condor_reconfig: %s", error)
            listener.close()
            return None
        _log.info("Metrics are at http://%s/metrics.", join_address(host, number))
        return listener


def _own_names(config: Config) -> frozenset[str]:
    configured = map(config.text, ("FULL_HOSTNAME", "HOSTNAME", "METRICS_INTERFACE"))
    return frozenset(name.lower() for name in ("localhost", socket.gethostname(), *configured))


def _wanted(config: Config) -> tuple[Port | None, Path | None]:
    port = wanted_port(config)
    return port, token_file(config) if port else None


def _listen(port: Port) -> socket.socket | None:
    try:
        return port.bind()[0]
    except (OverflowError, ValueError, TypeError):
        trouble = f"{join_address(port.host, port.number)} is no address and port."
    except PoolError as error:
        trouble = str(error).replace("NETWORK_INTERFACE", "METRICS_INTERFACE")
    with suppress(PoolError, ValueError, TypeError):
        listener = Port(port.host).bind()[0]
        _log.warning("The metrics get a free port, and not METRICS_PORT: %s", trouble)
        return listener
    _log.error("No metrics at METRICS_INTERFACE: %s", trouble)
    return None


def _write(path: Path, text: str, mode: int) -> None:
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "w") as file:
        os.fchmod(file.fileno(), mode)
        file.write(text)
    draft.replace(path)
