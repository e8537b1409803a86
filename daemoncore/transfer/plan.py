"""Which files a job's ad asks to move, and what they are called at the other end."""

import os
import re
from typing import NamedTuple

from classad import ClassAd
from classad.typed import flag, integer, text

_REMAP = re.compile(r"((?:\\.|[^=;])*+)=((?:\\.|[^;])*+)")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")


class Plan(NamedTuple):
    """Paths are as the ad has them. A standard stream that does not travel has an empty one."""

    folder: str  # On the submit machine.
    executable: str
    standard_input: str
    standard_output: str
    standard_error: str
    error_joins_output: bool  # Then the error does not travel by itself.
    inputs: list[str]
    outputs: list[str] | None  # None stands for the new and changed files at the top.
    remaps: dict[str, str]
    preserve_paths: bool
    success_code: int | None  # If set, any other end returns only the standard streams.
    destination: str = ""  # A URL that gets the outputs.
    proxy: str = ""  # The X.509 proxy. It is also among the inputs.

    @classmethod
    def of(cls, job: ClassAd) -> "Plan":
        folder = text(job, "Iwd", "/")
        output, error = _stream(job, "Out"), _stream(job, "Err")
        joined = bool(output and error) and _normal(folder, output) == _normal(folder, error)
        # No list at all differs from an empty one.
        listed = text(job, "TransferOutput", "\0")
        on_success = text(job, "WhenToTransferOutput").upper() == "ON_SUCCESS"
        remaps = _remaps(text(job, "TransferOutputRemaps"))
        destination = text(job, "OutputDestination")
        if (log := text(job, "UserLog")) and not destination:
            _spare_log(folder, log, remaps)
        inputs = [*_entries(text(job, "TransferInput")), *dict.fromkeys(own_plugins(job).values())]
        if proxy := proxy_of(job):
            inputs.append(proxy)
        return cls(
            folder,
            text(job, "Cmd") if flag(job, "TransferExecutable", True) else "",
            _stream(job, "In"),
            output,
            "" if joined else error,
            joined,
            inputs,
            None if listed == "\0" else _entries(listed),
            remaps,
            flag(job, "PreserveRelativePaths"),
            integer(job, "JobSuccessExitCode") if on_success else None,
            destination,
            proxy,
        )

    @property
    def has_inputs(self) -> bool:
        return bool(self.executable or self.standard_input or self.inputs)

    def after(self, status: int) -> "Plan":
        """What comes back from a job that ended so. A signal's status is negative."""
        return self if self.success_code in (None, status) else self._replace(outputs=[])

    def arrival_name(self, entry: str) -> str:
        """What a listed file or folder is called on arrival. Empty, if its contents are spilled."""
        parts = [part for part in entry.split("/") if part not in ("", ".")]
        if self.preserve_paths and not entry.startswith("/") and ".." not in parts:
            return "/".join(parts)
        last = entry.rpartition("/")[2]
        return "" if last in (".", "..") else last


def is_contained(name: str) -> bool:
    """Whether a name from the other end stays below the folder that it is joined to."""
    return "\0" not in name and all(part not in ("", ".", "..") for part in name.split("/"))


def is_url(entry: str) -> bool:
    return bool(_URL.match(entry))


def proxy_of(job: ClassAd) -> str:
    """The full path of the job's X.509 proxy on the submit machine, if it has one."""
    name = text(job, "x509userproxy")
    return name and os.path.join(text(job, "Iwd", "/"), name)


def proxy_variable(job: ClassAd, sandbox: str | None) -> dict[str, str]:
    """How a job finds its proxy. `sandbox` is None for one that runs in place."""
    if not (path := proxy_of(job)):
        return {}
    return {"X509_USER_PROXY": f"{sandbox}/{os.path.basename(path)}" if sandbox else path}


def own_plugins(job: ClassAd) -> dict[str, str]:
    """The programs that a job brings for its URLs, by method."""
    entries = (each.partition("=") for each in text(job, "TransferPlugins").strip('"').split(";"))
    return {
        method: path.strip()
        for methods, _, path in entries
        if path.strip()
        for method in _entries(methods.lower())
    }


def _spare_log(folder: str, log: str, remaps: dict[str, str]) -> None:
    """An output must not replace the event log, which other jobs and programs rely on."""
    name = _normal(folder, log).removeprefix(f"{os.path.normpath(folder)}/")
    if is_contained(name) and not any(f"{name}/".startswith(f"{top}/") for top in remaps):
        remaps[name] = f"{name}.from-job"


def _normal(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path))


def _stream(job: ClassAd, name: str) -> str:
    path = text(job, name)
    return path if path and path != os.devnull and flag(job, f"Transfer{name}", True) else ""


def _entries(listing: str) -> list[str]:
    return [entry for part in listing.split(",") if (entry := part.strip())]


def _remaps(listing: str) -> dict[str, str]:
    remaps = {}
    for pair in _REMAP.findall(listing):
        name, target = (re.sub(r"\\([;=\\])", r"\1", side.strip()) for side in pair)
        if name and target:
            remaps[os.path.normpath(name)] = target
    return remaps
