"""A task as POSIX shell, in which all that the caller gave is quoted text."""

import math
import os
import re
import signal
from collections.abc import Sequence
from shlex import join, quote
from typing import NamedTuple

from gridmanager.batch.adapter import RejectedError, Task
from gridmanager.batch.commands import brief
from gridmanager.batch.records import TAG

_SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_SHELLS_OWN = re.compile(r"BASH.*|SHELLOPTS|E?UID|PPID|OPTIND|RANDOM|SECONDS|LINENO|GROUPS|_")

# Runs `command.sh` of the current folder, and writes how it ended to `exit.$1`.
# A shell gives 137 for both SIGKILL and `exit 137`, but remarks only on the first.
NODE_SCRIPT = """\
#!/bin/sh
trap 'asked=stopped' TERM
asked=free
exec 3>&2 2>"remark.$1"
(exec /bin/sh ./command.sh)
status=$?
echo "$status $asked $(tail -n 1 "remark.$1")" >".exit.$1" && mv -f ".exit.$1" "exit.$1"
exit $status
"""


class Exit(NamedTuple):
    """The last fields of a report."""

    reason: str = ""
    code: int | None = None
    signal: int | None = None


def check(task: Task) -> None:
    """Raises RejectedError for what no site could run."""
    if not TAG.fullmatch(task.tag):
        raise RejectedError(f"{task.tag!r} is not a tag: use lower-case letters, digits and '-'")
    if not task.command or not task.command[0]:
        raise RejectedError("the task has no command")
    amounts = (task.nodes - 1, task.cpus, task.memory_mib, task.gpus, task.seconds)
    if not all(0 <= amount < math.inf for amount in amounts):
        raise RejectedError("a task needs at least one node, and no amount may be negative")
    for name in task.environment:
        if not name or "=" in name:
            raise RejectedError(f"{name!r} can't be the name of an environment variable")
    paths = [str(path) for path in (task.folder, task.stdin, task.stdout, task.stderr) if path]
    texts = [*task.command, *task.environment, *task.environment.values(), *paths, *task.options]
    try:
        if b"\0" in os.fsencode("".join([*texts, task.queue, task.project, task.secret])):
            raise RejectedError("a task's words, paths and environment can't hold a NUL")
    except UnicodeEncodeError:
        raise RejectedError("the task has text that can't be written as bytes") from None


def command_script(task: Task, *, take_secret: bool, opening: str = "") -> str:
    """It starts beside the file `secret`, which `take_secret` removes, and becomes the command.

    Descriptor 3 is the command's stderr. Descriptor 2 hears only why it could not be started.
    """
    lines = ["#!/bin/sh", opening, "set -e"]
    if task.secret:
        lines += ["exec <secret", "rm -f secret" if take_secret else ""]
    if task.folder:
        lines.append(f"cd {quote(os.path.join('.', task.folder))}")
    if not task.secret:
        lines.append(f"exec <{quote(str(task.stdin or os.devnull))}")
    write = ">" if task.nodes == 1 else ">>"
    if task.stdout:
        lines.append(f"exec {write}{quote(str(task.stdout))}")
    if task.stderr:
        same = task.stderr == task.stdout
        lines.append("exec 3>&1" if same else f"exec 3{write}{quote(str(task.stderr))}")

    odd = []  # What a shell can't export. The others stay out of command lines.
    for name, value in task.environment.items():
        if _SHELL_NAME.fullmatch(name) and not _SHELLS_OWN.fullmatch(name):
            lines.append(f"export {name}={quote(value)}")
        else:
            odd.append(f"{name}={value}")

    program = task.command[0]
    found = "[ -f {0} ] && [ -x {0} ]" if "/" in program else "command -v -- {0} >/dev/null"
    complaint = quote(f"{brief(program)} is not a program that can be run")
    lines.append(f"{found.format(quote(program))} || {{ printf %s {complaint} >&2; exit 127; }}")
    words = list(task.command)
    if program.startswith("-") or (odd and "=" in program):  # `exec` or `env` would take it.
        words = ["/usr/bin/nice", "-n", "0", "--", *words]
    if odd:
        words = ["/usr/bin/env", "--", *odd, *words]
    lines.append(f"exec {join(words)} 2>&3 3>&-")
    return "\n".join(filter(None, lines)) + "\n"


def read_exit(text: str) -> Exit | None:
    """What NODE_SCRIPT wrote, unless the node was told to stop or has not ended."""
    found = re.fullmatch(r"(\d{1,3}) free\s*(.*)", text.strip(), re.ASCII | re.DOTALL)
    if not found:
        return None
    status, remark = int(found[1]), found[2]
    unremarked = (signal.SIGINT, signal.SIGPIPE)
    if 0 < status - 128 < signal.NSIG and (remark or status - 128 in unremarked):
        return Exit(signal=status - 128)
    if status and "command.sh" in remark:
        return Exit("could not start: " + brief(re.sub(r".*?command\.sh: .*?\d+: ", "", remark)))
    if status == 127 and remark:
        return Exit(f"could not start: {brief(remark)}")
    return Exit(code=status)


def worst(exits: Sequence[Exit]) -> Exit:
    """The nodes as one: the first that the site ended, or else the first that failed."""
    return min(exits, key=lambda end: (not end.reason, end.code == 0))
