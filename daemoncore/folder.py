"""Where things are in a pool's folder."""

from pathlib import Path
from typing import NamedTuple

from condorfiles.config import Config


class PoolFolder(NamedTuple):
    path: Path

    @classmethod
    def of(cls, config: Config) -> "PoolFolder":
        return cls(config.path("LOCAL_DIR").absolute())

    @property
    def config(self) -> Path:
        return self.path / "condor_config"

    @property
    def master_pid(self) -> Path:
        return self.path / "master.pid"

    @property
    def private(self) -> Path:
        """Keys, locks and the records of running jobs. Only the pool's account may enter."""
        return self.path / "private"

    @property
    def credentials(self) -> Path:
        return self.private / "credentials.json"

    @property
    def accepted_settings(self) -> Path:
        return self.private / "settings.accepted"

    @property
    def login_socket(self) -> Path:
        return self.path / "login.sock"

    @property
    def starters(self) -> Path:
        """Has a folder for each account's starter, with its runs' records and keepers."""
        return self.private / "starters"

    @property
    def accounts(self) -> Path:
        """If root has started a shared pool, this has each account's stand-in for this folder."""
        return self.path / "accounts"

    @property
    def busy_accounts(self) -> Path:
        """Has an empty file for each of those accounts that may have runs of the startd's."""
        return self.private / "busy-accounts"

    @property
    def pilots_mark(self) -> Path:
        """An empty file, which exists while some site may have a block of this pool's."""
        return self.private / "pilots.active"

    @property
    def metrics_targets(self) -> Path:
        """Has the address of the metrics, while they are served."""
        return self.path / "metrics.json"

    @property
    def metrics_token(self) -> Path:
        return self.private / "metrics.token"

    def lock(self, name: str) -> Path:
        return self.private / f"{name}.lock"
