"""What condor_submit_dag's flags ask for, and how that reaches the manager job."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Options(NamedTuple):
    """None leaves a choice to the knobs."""

    max_jobs: int | None = None
    max_idle: int | None = None
    max_pre: int | None = None
    max_post: int | None = None
    max_hold: int | None = None
    always_run_post: bool | None = None
    auto_rescue: bool | None = None
    rescue_from: int | None = None
    priority: int = 0
    config_file: str = ""
    use_dag_dir: bool = False
    allow_missing_files: bool = False
    force: bool = False
    # The rest only shapes the manager job's description.
    update_submit: bool = False
    batch_name: str = ""
    outfile_dir: str = ""
    import_env: bool = False
    include_env: Sequence[str] = ()
    insert_env: Sequence[str] = ()
    append: Sequence[str] = ()

    def for_subdag(self) -> "Options":
        """Throttles count for each DAG by itself. The environment is the manager's own."""
        return Options(
            always_run_post=self.always_run_post,
            auto_rescue=self.auto_rescue,
            use_dag_dir=self.use_dag_dir,
            allow_missing_files=self.allow_missing_files,
            force=self.force,
            update_submit=True,
            import_env=True,
        )


# A manager that one release has queued may be started by a later one, so these names stay.
_PASSED = Options._fields[: Options._fields.index("update_submit")]


def to_arguments(options: Options, files: Sequence[str]) -> list[str]:
    values = ((name, getattr(options, name)) for name in _PASSED)
    changed = ((name, value) for name, value in values if value != Options._field_defaults[name])
    flags = [
        f"--{name}={value if isinstance(value, str) else int(value)}" for name, value in changed
    ]
    return [*flags, "--", *files]


def from_arguments(arguments: list[str]) -> tuple[Options, list[str]]:
    """Raises ValueError for what `to_arguments` would not have made."""
    split = arguments.index("--")
    values: dict[str, Any] = {}
    for argument in arguments[:split]:
        name, _, value = argument.removeprefix("--").partition("=")
        if name not in _PASSED:
            raise ValueError(argument)
        values[name] = value if name == "config_file" else int(value)
    return Options(**values), arguments[split + 1 :]
