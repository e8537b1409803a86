"""The program's config: `param`, and the versions."""

import os
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any

from condorfiles import knobs
from condorfiles.config import Config, load_config
from condorfiles.config.loading import default_pool_folder, root_file
from condorfiles.knobs import Kind
from condorfiles.version import CONDOR_PLATFORM, CONDOR_VERSION
from kuntur.api.errors import RequestError, translated

PREFIX = "_CONDOR_"

# What was set through `param`, as variables in upper case: by the config file of each open
# private pool, and under None for any other pool.
_overrides: dict[Path | None, dict[str, str]] = {None: {}}
_entered: ContextVar[tuple[Path, ...]] = ContextVar("entered", default=())


def version() -> str:
    """As `condor_version` prints it: the HTCondor release that Kuntur follows, then its own."""
    return CONDOR_VERSION


def platform() -> str:
    return CONDOR_PLATFORM


def reload_config() -> None:
    """Reads the config files again, and forgets what was set through `param`."""
    _scope()[1].clear()
    _read.cache_clear()


@contextmanager
def privately(config_file: Path) -> Iterator[None]:
    """Keeps this thread or task with a pool. The environment can lead to only one at a time."""
    _overrides[config_file] = {}
    _entered.set((*(file for file in _entered.get() if file in _overrides), config_file))
    try:
        yield
    finally:
        del _overrides[config_file]


def _scope() -> tuple[Path | None, dict[str, str]]:
    """The config file in force, and what `param` has set for it."""
    root = root_file(os.environ)
    for file in (*reversed(_entered.get()), root):
        if (overrides := _overrides.get(file)) is not None:
            return file, overrides
    return root, _overrides[None]


def current_config(subsystem: str = "TOOL") -> Config:
    """The same object until the environment names another pool, or other settings."""
    (root, overrides), stamp = _scope(), None
    with suppress(OSError):
        stamp = root.stat().st_mtime_ns if root else None
    names = [name for name in os.environ if name.upper().startswith(PREFIX)]
    variables = {name.upper(): os.environ.get(name, "") for name in sorted(names)} | overrides
    if root and root in _overrides:
        variables["CONDOR_CONFIG"] = str(root)
    with translated():
        return _read(subsystem, root or default_pool_folder(), stamp, tuple(variables.items()))


@lru_cache(maxsize=8)
def _read(
    subsystem: str, _place: Path, _stamp: int | None, variables: tuple[tuple[str, str], ...]
) -> Config:
    plain = {name: text for name, text in os.environ.items() if not name.upper().startswith(PREFIX)}
    return load_config(subsystem, environ=plain | dict(variables))


class Param(MutableMapping[str, Any]):
    """The knobs that have a value. A change holds for this process's later calls only."""

    def __getitem__(self, key: str) -> Any:
        config, knob = current_config(), knobs.find(_checked(key))
        kind = knob.kind if knob else Kind.TEXT
        with translated():
            if not (text := config.text(key)):
                raise KeyError(key)
            if kind is Kind.FLAG:
                return config.flag(key)
            if kind is Kind.INTEGER:
                return config.integer(key)
            if kind in (Kind.NUMBER, Kind.SECONDS):
                return config.number(key)
        return text

    def __setitem__(self, key: str, value: str) -> None:
        if not isinstance(value, str):
            raise TypeError(f"a knob is set to a string, not to {type(value).__name__}")
        _scope()[1][PREFIX + knob_name(key).upper()] = value

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self[key] = ""

    def __iter__(self) -> Iterator[str]:
        config = current_config()
        with translated():
            return iter([name for name in config.names() if config.defined(name)])

    def __len__(self) -> int:
        return sum(1 for _ in self)


def knob_name(key: str) -> str:
    if not _checked(key).replace(".", "_").isidentifier():
        raise RequestError(f"{key!r} can't be a knob's name. Use letters, digits, _ and dots.")
    return key


def _checked(key: str) -> str:
    if not isinstance(key, str):
        raise TypeError(f"a knob's name is a string, not {type(key).__name__}")
    return key


param = Param()
