"""A DAG's settings: from its flags, else its own config file, else the pool's."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from condorfiles.config import Config, load_config
from condorfiles.knobs.dagman import KNOBS
from dagman.graph import When
from dagman.options import Options

_NAMES = {knob.name for knob in KNOBS}


class Settings(NamedTuple):
    """A limit of 0 is none."""

    max_jobs: int
    max_idle: int
    max_scripts: dict[When, int]
    submit_attempts: int
    always_run_post: bool
    auto_rescue: bool
    most_rescues: int
    appends_variables: bool
    allows_missing_files: bool
    scan_seconds: float
    check_queue_seconds: float
    more_variables: str

    @classmethod
    def of(
        cls, pool: Config, own_file: str, options: Options, warn: Callable[[str], None]
    ) -> "Settings":
        own = load_config("DAGMAN", root=Path(own_file), environ={}) if own_file else pool
        for name in own.names_set() if own_file else ():
            if name.upper().startswith("DAGMAN_") and name.upper() not in _NAMES:
                warn(f"{own.place(name)}: Kuntur does not act on {name}.")

        def source(name: str) -> Config:
            return own if own.place(name) else pool

        def integer(name: str, given: int | None = None) -> int:
            return source(name).integer(name) if given is None else given

        def flag(name: str, given: bool | None = None) -> bool:
            return source(name).flag(name) if given is None else bool(given)

        def number(name: str) -> float:
            return source(name).number(name)

        limits = {
            When.PRE: options.max_pre,
            When.POST: options.max_post,
            When.HOLD: options.max_hold,
        }
        getenv = "DAGMAN_MANAGER_JOB_APPEND_GETENV"
        return cls(
            integer("DAGMAN_MAX_JOBS_SUBMITTED", options.max_jobs),
            integer("DAGMAN_MAX_JOBS_IDLE", options.max_idle),
            {when: integer(f"DAGMAN_MAX_{when.name}_SCRIPTS", n) for when, n in limits.items()},
            integer("DAGMAN_MAX_SUBMIT_ATTEMPTS"),
            flag("DAGMAN_ALWAYS_RUN_POST", options.always_run_post),
            flag("DAGMAN_AUTO_RESCUE", options.auto_rescue),
            integer("DAGMAN_MAX_RESCUE_NUM"),
            flag("DAGMAN_DEFAULT_APPEND_VARS"),
            flag("DAGMAN_ALLOW_MISSING_FILES", options.allow_missing_files or None),
            number("DAGMAN_USER_LOG_SCAN_INTERVAL"),
            number("DAGMAN_CHECK_QUEUE_INTERVAL"),
            source(getenv).text(getenv),
        )
