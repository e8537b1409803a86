"""Pool: a private pool for the length of a `with` block."""

import os
import sysconfig
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from condorfiles import knobs
from kuntur.api.errors import HTCondorException, RequestError, translated, warn
from kuntur.api.settings import PREFIX, knob_name, privately
from kuntur.local_pool import temporary_pool


class Pool:
    """Inside the block, `Schedd()`, `Collector()` and the `condor_*` commands use this pool.

    `settings` are knobs by name, or a config file's text. More knobs may follow as keywords.
    Leaving the block kills the jobs and removes the pool, and so does the program's death.
    """

    def __init__(self, settings: Mapping[str, object] | str | None = None, **knobs: object) -> None:
        if not isinstance(settings, Mapping | str | None):
            kind = type(settings).__name__
            raise TypeError(f"settings must be a dict or a config file's text, not {kind}")
        text, named = (settings, {}) if isinstance(settings, str) else ("", settings or {})
        self._settings = "\n".join([text, *(_line(*each) for each in {**named, **knobs}.items())])
        self._cleanup = ExitStack()
        self._config_file: Path | None = None

    @property
    def config_file(self) -> Path:
        """The value of CONDOR_CONFIG that leads to this pool."""
        if self._config_file is None:
            raise HTCondorException("the pool runs only inside 'with kuntur.Pool() as pool:'.")
        return self._config_file

    @property
    def folder(self) -> Path:
        """It has the daemons' logs, in `log`."""
        return self.config_file.parent

    def __enter__(self) -> Self:
        if self._config_file is not None:
            raise HTCondorException("this pool is running already.")
        with ExitStack() as stack, translated():
            stack.callback(_variables.leave, self)
            _variables.enter(self)
            config = stack.enter_context(temporary_pool(self._settings.lstrip("\n"), warn))
            stack.callback(setattr, self, "_config_file", None)
            self._config_file = config.root
            stack.enter_context(privately(self.config_file))
            _variables.point(self, self.config_file, _link_commands(self.folder / "bin"))
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_error: object) -> None:
        self._cleanup.close()


class _Variables:
    """Points the environment at the newest open pool, in whatever order pools are left."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pools: dict[Pool, Path | None] = {}  # The config file, once it runs.
        self._before: dict[str, str] = {}

    def enter(self, pool: Pool) -> None:
        """Knobs in variables are meant for another pool: LOCAL_DIR or TOKEN_FILE lead to it."""
        with self._lock:
            for name in list(os.environ):
                is_knob = name.upper().startswith(PREFIX) and _is_knob(name[len(PREFIX) :])
                if is_knob or (name == "CONDOR_CONFIG" and not self._pools):
                    self._before.setdefault(name, os.environ[name])
                if is_knob:
                    del os.environ[name]
            self._pools[pool] = None

    def point(self, pool: Pool, config_file: Path, commands: Path) -> None:
        with self._lock:
            self._pools[pool] = config_file
            os.environ["CONDOR_CONFIG"] = str(config_file)
            os.environ["PATH"] = os.pathsep.join([str(commands), *os.get_exec_path()])

    def leave(self, pool: Pool) -> None:
        with self._lock:
            if own := self._pools.pop(pool, None):
                kept = (each for each in os.get_exec_path() if each != str(own.parent / "bin"))
                os.environ["PATH"] = os.pathsep.join(kept)
            if running := [file for file in self._pools.values() if file]:
                os.environ["CONDOR_CONFIG"] = str(running[-1])
            elif not self._pools:
                os.environ.pop("CONDOR_CONFIG", None)
                os.environ.update(self._before)
                self._before.clear()


_variables = _Variables()


def _is_knob(name: str) -> bool:
    return knobs.find(name.rpartition(".")[2]) is not None


def _line(name: str, value: object) -> str:
    name, text = knob_name(name), str(value).strip()
    if value is None or "\n" in text or text.endswith("\\"):
        raise RequestError(f"{name} needs a value of one line. Or pass a config file's text.")
    return f"{name} = {text}"


def _link_commands(folder: Path) -> Path:
    """A notebook's PATH may lack them, or have HTCondor's. Nothing else is to come first on it."""
    folder.mkdir()
    for scheme in (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")):
        scripts = Path(sysconfig.get_path("scripts", scheme))
        if (scripts / "kuntur").exists():
            for script in (scripts / "kuntur", *scripts.glob("condor_*")):
                (folder / script.name).symlink_to(script)
            break
    return folder
