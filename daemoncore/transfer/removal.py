"""Removes a sandbox, whatever modes its job has given the folders in it. It blocks."""

import logging
import os
import shutil

_log = logging.getLogger(__name__)


def remove_sandbox(sandbox: str) -> None:
    try:
        try:
            shutil.rmtree(sandbox)
        except PermissionError:
            _unlock(sandbox)
            shutil.rmtree(sandbox)
    except (OSError, RecursionError) as error:
        if os.path.lexists(sandbox):
            _log.warning("Can't remove the sandbox %s: %s", sandbox, error)


def _unlock(sandbox: str) -> None:
    folders = [sandbox]
    while folders:
        os.chmod(folder := folders.pop(), 0o700)
        with os.scandir(folder) as entries:
            folders += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
