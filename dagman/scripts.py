"""Runs the nodes' PRE, POST and HOLD scripts. No shell is involved."""

import errno
import logging
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, NamedTuple

from condorfiles.text import last_line
from dagman.checks import find_program
from dagman.graph import Node, When
from dagman.node_jobs import ending
from dagman.progress import Stage
from dagman.workflow import Workflow

_CANNOT_START = 127
_QUOTED_BYTES = 2000
_MACRO = re.compile(r"\$[A-Za-z_]+")

_log = logging.getLogger(__name__)


class _Running(NamedTuple):
    node: Node
    when: When
    process: subprocess.Popen[bytes]
    errors: IO[bytes] | None  # Unless DEBUG keeps them.


class Scripts:
    def __init__(self, workflow: Workflow, manager: int, environ: Mapping[str, str]) -> None:
        self._workflow, self._manager, self._environ = workflow, manager, environ
        self._running: list[_Running] = []
        self._unknown: set[str] = set()
        self._unstarted: list[tuple[Node, When, str]] = []

    def start(self, node: Node, when: When) -> None:
        script, macros = node.scripts[when], _macros(node, when, self._workflow, self._manager)
        name, *words = script.words
        command = [find_program(name, node.folder) or os.path.join(node.folder, name)]
        command += (str(macros.get(word.upper(), word)) for word in words)
        for word in words:
            if _MACRO.fullmatch(word) and word.upper() not in macros and word not in self._unknown:
                self._unknown.add(word)
                message = "%s: %s stands for nothing in a %s script, which gets it as written."
                _log.warning(message, script.place, word, when.name)
        _log.info("Node %s runs its %s script: %s", node.name, when.name, " ".join(command))
        try:
            self._running.append(_Running(node, when, *self._spawn(command, node, when)))
        except OSError as error:
            why = f"can't be started: {error.filename or name}: {error.strerror}"
            if error.errno == errno.ENOEXEC:
                why += " (its first line must name an interpreter, as in #!/bin/sh)"
            # For the next turn, or its retries would keep the manager from all else.
            self._unstarted.append((node, when, why))
            self._workflow.has_work = True

    def collect(self) -> None:
        workflow, ended = self._workflow, list[tuple[_Running, int]]()
        while self._unstarted:
            node, when, why = self._unstarted.pop(0)
            workflow.on_script_ended(node, when, _CANNOT_START, why, time.monotonic())
        for each in self._running:
            if workflow.stop and each.node is not workflow.dag.final:
                _kill(each.process)
            if (result := each.process.poll()) is not None:
                ended.append((each, result))
        for each, result in ended:
            self._running.remove(each)
            why = f"ended with {ending(result)}{_last_words(each.errors)}"
            workflow.on_script_ended(each.node, each.when, result, why, time.monotonic())

    def kill_all(self) -> None:
        for each in self._running:
            _kill(each.process)

    def _spawn(
        self, command: list[str], node: Node, when: When
    ) -> tuple[subprocess.Popen[bytes], IO[bytes] | None]:
        script = node.scripts[when]
        keeps_output = script.debug_streams in ("STDOUT", "ALL")
        errors = None if script.debug_streams in ("STDERR", "ALL") else tempfile.TemporaryFile()  # noqa: SIM115
        with open(os.path.join(node.folder, script.debug_file or os.devnull), "ab", 0) as debug:
            heading = f"*** Node={node.name} Type={when.name} Cmd={' '.join(command)}\n"
            debug.write(os.fsencode(heading))
            process = subprocess.Popen(
                command,
                cwd=node.folder,
                env=self._environ,
                stdin=subprocess.DEVNULL,
                stdout=debug if keeps_output else subprocess.DEVNULL,
                stderr=errors or debug,
                process_group=0,
            )
        return process, errors


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _last_words(errors: IO[bytes] | None) -> str:
    if errors is None:
        return ""
    with errors:
        line = last_line(errors, _QUOTED_BYTES)
    return f", after: {line}" if line else ""


def _macros(node: Node, when: When, workflow: Workflow, manager: int) -> dict[str, object]:
    """Each stands for a whole word."""
    progress, counts = workflow.progress[node], workflow.counts
    macros: dict[str, object] = {
        "$JOB": node.name,
        "$NODE": node.name,
        "$RETRY": progress.retry,
        "$MAX_RETRIES": node.retries,
        "$DAGID": manager,
        "$DAG_STATUS": workflow.status.value,
        "$NODE_COUNT": len(workflow.progress),
        "$QUEUED_COUNT": counts[Stage.QUEUED],
        "$DONE_COUNT": counts[Stage.DONE],
        "$FAILED_COUNT": counts[Stage.FAILED],
        "$FUTILE_COUNT": counts[Stage.FUTILE],
    }
    if when is When.PRE:
        return macros
    cluster, size = max(progress.clusters.items(), default=(-1, 0))
    macros |= {"$CLUSTERID": cluster, "$JOBID": f"{cluster}.{max(size - 1, 0)}"}
    macros["$JOB_COUNT"] = sum(progress.clusters.values())
    if when is When.POST:
        macros |= {"$RETURN": progress.job_return, "$PRE_SCRIPT_RETURN": progress.pre_return}
        macros["$SUCCESS"] = not progress.job_return
    return macros
