"""Checks the files that jobs name, and measures them. It creates nothing."""

import os
import re
import stat
from collections.abc import Set
from typing import Any

from classad import ClassAd, Value
from classad.chain import child_of, own_names
from classad.stored import unparse
from condorfiles.submit.nodes import NODE_MARK
from condorfiles.submit.programs import has_crlf_shebang, why_it_cannot_start
from condorfiles.submit.proxies import FACTS, proxy_facts
from condorfiles.submit.rules.program import runs_mpirun
from condorfiles.submit.rules.urls import is_url
from condorfiles.submit.settings import Settings
from condorfiles.submit.shapes import ShapeFinder

# A job that differs from its cluster in none of these has the same inputs.
_INPUT_ATTRIBUTES = frozenset(
    {"cmd", "iwd", "in", "transferinput", "transferoutputremaps", "x509userproxy"}
    | {"transferexecutable", "transferin", "transferout", "transfererr"}
    | {"executablesize", "imagesize", "diskusage", "transferinputsizemb"}
)
_VANILLA = 5
_OUTPUTS = (("out", "output", "TransferOut"), ("err", "error", "TransferErr"))
_LISTS = (("TransferInput", "transfer_input_files"), ("TransferOutput", "transfer_output_files"))
_KEY_FILES = (
    ("EC2AccessKeyId", "aws_access_key_id_file"),
    ("EC2SecretAccessKey", "aws_secret_access_key_file"),
)


class FileChecker:
    """Looks at each file and folder of a cluster once."""

    def __init__(self, first_job: ClassAd, settings: Settings) -> None:
        self._first_job = first_job
        self._context = settings.context
        self._sizes_kib: dict[tuple[str, str], int | None] = {}
        self._initial_folders: set[str] = set()
        self._programs: set[str] = set()
        self._good_folders: set[tuple[str, str]] = set()
        self._good_logs: set[tuple[str, str]] = set()
        self._proxies: dict[str, dict[str, Any]] = {}
        self._folder = _text(first_job, "Iwd")
        self.cluster_ad = first_job.copy()
        self.cluster_ad.update(self._check_all(first_job, settings))
        self._shapes = ShapeFinder(self.cluster_ad)
        self._shapes.note(ClassAd({"ProcId": 0}), settings)

    def check(self, own: ClassAd, settings: Settings) -> None:
        """Adds to `own` the sizes in which the job differs from its cluster."""
        self._shapes.note(own, settings)
        names = own_names(own)
        if not names.isdisjoint(_INPUT_ATTRIBUTES):
            for name, size in self._check_all(child_of(self._first_job, own), settings).items():
                if name in own or size != self.cluster_ad.get(name, Value.Undefined):
                    own[name] = size
            return
        for attribute, command, transferred in _OUTPUTS:
            if attribute in names and _comes_back(self._first_job, transferred):
                self._check_output(self._folder, _text(own, attribute), command, settings)
        if "userlog" in names:
            self._check_log(self._folder, _text(own, "UserLog"), settings)

    def vouches_for(self, own: ClassAd, keys: Set[str], settings: Settings) -> bool:
        """Whether jobs that differ from a checked one only in `keys` need no check of their own.

        Their output and error must be in the folders of the checked one's.
        """
        if not self._shapes.is_blind_to(keys, settings):
            return False
        if not own_names(own).isdisjoint(_INPUT_ATTRIBUTES):
            return keys <= {"args", "arguments"}
        for attribute, _, transferred in _OUTPUTS:
            if attribute in keys and _comes_back(self._first_job, transferred):
                name = _text(own, attribute)
                place = self._folder, name[: name.rfind("/") + 1]
                if f"my.{attribute}" in settings.attributes or place not in self._good_folders:
                    return False
        return "userlog" not in keys

    def _check_all(self, job: ClassAd, settings: Settings) -> dict[str, Any]:
        """Returns the sizes, and the facts about a proxy, that the description leaves open."""
        folder = _text(job, "Iwd")
        if NODE_MARK in folder:
            job = child_of(job, {"Iwd": (folder := folder.replace(NODE_MARK, "0"))})
        if folder not in self._initial_folders and not os.path.isdir(folder):
            raise settings.error("initialdir", f"there is no folder {folder}. Create it first.")
        self._initial_folders.add(folder)
        program_kib = self._check_executable(job, folder, settings)
        inputs = [("transfer_input_files", name) for name in _text(job, "TransferInput").split(",")]
        if job.get("TransferIn") is not False:
            inputs.append(("input", _text(job, "In")))
        inputs_kib = 0
        for position, (command, name) in enumerate(inputs):
            if _is_local(name):
                size_kib = self._size_kib(folder, name)
                if size_kib is None:
                    problem = f"can't find {os.path.join(folder, name)}, which the job needs."
                    self._complain(command, position, problem, settings)
                inputs_kib += size_kib or 0
        for attribute, command, transferred in _OUTPUTS:
            if _comes_back(job, transferred):
                self._check_output(folder, _text(job, attribute), command, settings)
        remaps = _text(job, "TransferOutputRemaps")
        for remap in re.split(r"(?<!\\);", remaps) if remaps else ():
            target = remap.partition("=")[2].strip()
            is_here = os.path.isabs(target) or "OutputDestination" not in job
            if is_here and "\\" not in remap and _is_local(target):
                self._check_remap(os.path.join(folder, target), settings)
        for attribute, command in _KEY_FILES:
            name = _text(job, attribute)
            if _is_local(name) and self._size_kib(folder, name) is None:
                problem = f"can't find {os.path.join(folder, name)}, which the job needs."
                self._complain(command, 0, problem, settings)
        self._check_log(folder, _text(job, "UserLog"), settings)
        _check_arrivals(job, settings)
        sizes = {
            "ExecutableSize": program_kib,
            "ImageSize": program_kib,
            "DiskUsage": program_kib + inputs_kib,
            "TransferInputSizeMB": (program_kib + inputs_kib) // 1024,
            **self._check_proxy(folder, _text(job, "x509userproxy"), settings),
        }
        return {
            name: size
            for name, size in sizes.items()
            if job.get(name, Value.Undefined) is Value.Undefined
        }

    def _check_proxy(self, folder: str, name: str, settings: Settings) -> dict[str, Any]:
        path = _is_local(name) and os.path.join(folder, name)
        if path and path not in self._proxies:
            self._proxies[path] = proxy_facts(path, settings)
        # A job must not inherit what is known of another's proxy.
        unknown = dict.fromkeys(FACTS, Value.Undefined) if any(self._proxies.values()) else {}
        return self._proxies.get(path or "") or unknown

    def _check_executable(self, job: ClassAd, folder: str, settings: Settings) -> int:
        name = _text(job, "Cmd")
        if not _is_local(name) or (name.endswith("kuntur") and runs_mpirun(settings)):
            return 0
        path = os.path.join(folder, name)
        if path in self._programs:
            return self._size_kib(folder, name) or 0
        # One that is not transferred may be on the execute machine alone, or in an image.
        is_in_image = "WantContainer" in job or "WantDocker" in job
        is_here = os.path.isdir(path) or os.access(path, os.R_OK)
        if job.get("TransferExecutable") is False and (is_in_image or not is_here):
            return 0 if os.path.isdir(path) else self._size_kib(folder, name) or 0
        if problem := self._executable_problem(path, job, settings):
            raise settings.error("executable", problem)
        self._programs.add(path)
        return self._size_kib(folder, name) or 0

    def _executable_problem(self, path: str, job: ClassAd, settings: Settings) -> str | None:
        try:
            if not stat.S_ISREG(os.stat(path).st_mode):
                kind = "a folder" if os.path.isdir(path) else "not an ordinary file"
                return f"{path} is {kind}. Name the program to run."
            with open(path, "rb") as file:
                head = file.read(4096)
        except FileNotFoundError:
            return f"there is no file {path}.{self._path_hint(path)}"
        except OSError as error:
            return f"can't read {path}: {error.strerror}."
        if has_crlf_shebang(head) and not self._context.allow_crlf_script:
            return (
                "this script has Windows (CRLF) line ends, so Linux can't start it. "
                "Convert it with dos2unix, or submit with -allow-crlf-script."
            )
        requirements = unparse(job.get("Requirements", True))
        why = job.get("JobUniverse") == _VANILLA and why_it_cannot_start(head, requirements)
        is_copied = job.get("ShouldTransferFiles") == "YES" and job.get("TransferExecutable", True)
        if not (why or is_copied or os.access(path, os.X_OK)):  # A copy is made executable.
            why = "is not executable, so it can't run in place. Mend that with chmod +x."
        if why:
            place = settings.place("executable")
            settings.report.warn(place, f"{path} {why}", place)
        return None

    def _path_hint(self, path: str) -> str:
        from shutil import which

        found = which(os.path.basename(path), path=self._context.environ.get("PATH", ""))
        return f" PATH is not searched: did you mean {found}?" if found else ""

    def _check_output(self, folder: str, name: str, command: str, settings: Settings) -> None:
        parent = name[: name.rfind("/") + 1]
        if (folder, parent) in self._good_folders or not _is_local(name):
            return
        if problem := _writing_problem(os.path.join(folder, name)):
            self._complain(command, 0, problem, settings)
        elif os.access(os.path.join(folder, parent), os.W_OK):
            self._good_folders.add((folder, parent))

    def _check_remap(self, path: str, settings: Settings) -> None:
        """The folders that it names are created when the output arrives."""
        while not os.path.exists(parent := os.path.dirname(path)):
            path = parent
        if not os.path.isdir(parent):
            problem = f"{parent} is not a folder. Remove it, or name another place."
            self._complain("transfer_output_remaps", 0, problem, settings)
        elif not os.path.isdir(path):
            self._check_output(parent, path, "transfer_output_remaps", settings)

    def _check_log(self, folder: str, name: str, settings: Settings) -> None:
        if not name or (folder, name) in self._good_logs:
            return
        if NODE_MARK in name:
            raise settings.error("log", "all nodes share one log. Give a path without $(Node).")
        if not (problem := _writing_problem(os.path.join(folder, name))):
            self._good_logs.add((folder, name))
            return
        if not self._context.dry_run:
            raise settings.error("log", problem)
        settings.report.warn(
            "log", f"{problem} A real submission is refused.", settings.place("log")
        )

    def _complain(self, command: str, position: int, problem: str, settings: Settings) -> None:
        """Only a warning by default: an earlier job may still make the file or the folder."""
        if not self._context.check_files:
            return
        if not settings["skip_filechecks"]:
            raise settings.error(command, problem)
        place = settings.place(command)
        if not settings.report.has_warned(place):  # How the line was read says more.
            settings.report.warn((place, command, position), problem, place)

    def _size_kib(self, folder: str, name: str) -> int | None:
        if (folder, name) not in self._sizes_kib:
            size_bytes = _size_bytes(os.path.join(folder, name))
            self._sizes_kib[folder, name] = None if size_bytes is None else -(-size_bytes // 1024)
        return self._sizes_kib[folder, name]


def _text(ad: ClassAd, name: str) -> str:
    value = ad.stored(name)
    return value if type(value) is str else ""


def _check_arrivals(job: ClassAd, settings: Settings) -> None:
    """Files arrive under their base names, so one can replace another."""
    keeps_paths = job.get("PreserveRelativePaths") is True
    for attribute, command in _LISTS:
        arrivals: dict[str, str] = {}
        entries = _text(job, attribute).split(",")
        for entry in entries if len(entries) > 1 else ():
            name = entry.rpartition("/")[2]
            if not name or (keeps_paths and not entry.startswith("/") and not is_url(entry)):
                continue
            first = arrivals.setdefault(name, entry)
            if first != entry and os.path.normpath(first) != os.path.normpath(entry):
                place = settings.place(command)
                problem = (
                    f"{first} and {entry} both arrive as '{name}', so one replaces the other. "
                    "Rename one, or list relative paths with preserve_relative_paths = true."
                )
                settings.report.warn((place, "arrival"), problem, place)


def _comes_back(job: ClassAd, transferred: str) -> bool:
    return job.get(transferred) is not False and "OutputDestination" not in job


def _is_local(name: str) -> bool:
    """A name with `$$()` or `$(Node)` in it is complete only once the job is matched."""
    return bool(name) and not ("$$(" in name or NODE_MARK in name or is_url(name))


def _writing_problem(path: str) -> str | None:
    if os.path.isdir(path):
        return f"{path} is a folder. Name a file in it."
    if os.path.exists(path):
        return None if os.access(path, os.W_OK) else f"you may not write to {path}."
    parent = os.path.dirname(path)
    if not os.path.isdir(parent):
        return f"there is no folder {parent} for {os.path.basename(path)}. Create it first."
    return None if os.access(parent, os.W_OK | os.X_OK) else f"you may not write in {parent}."


def _size_bytes(path: str) -> int | None:
    """Of a file or a whole folder. None if it is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    if not stat.S_ISDIR(status.st_mode):
        return status.st_size
    return sum(
        _size_bytes(os.path.join(folder, name)) or 0
        for folder, _, names in os.walk(path)
        for name in names
    )
