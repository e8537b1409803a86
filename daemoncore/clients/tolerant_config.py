"""The config of a program that works on a running pool."""

from collections.abc import Callable

from condorfiles.config import Config, ConfigError, load_config


def tolerant_config(subsystem: str, warn: Callable[[str], None]) -> Config:
    """A broken edit must not lock the owner out of a pool that is running."""
    try:
        return load_config(subsystem)
    except ConfigError as error:
        from condorfiles.config.accepted import load_accepted
        from condorfiles.config.loading import likely_pool_folder
        from daemoncore import locks
        from daemoncore.folder import PoolFolder

        folder = PoolFolder(likely_pool_folder())
        try:
            if not locks.holder(folder.lock("master")):
                raise
            config = load_accepted(folder.accepted_settings, subsystem)
        except (ConfigError, OSError):
            raise error from None
        warn(f"{error} Until that is mended, the pool's old settings are used.")
        return config
