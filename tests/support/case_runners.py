"""The conformance runners of submit and config files, in this process and with warm commands."""

import runpy
import subprocess
import sys
from types import SimpleNamespace
from unittest import mock

import warm

_TOOLS = {"submit": "condor_submit", "config": "condor_config_val"}


def run_cases(runner):
    """Runs a check.py as its command line would, and returns its exit status."""
    with mock.patch.object(sys, "path", sys.path[:]), mock.patch.object(sys, "argv", [str(runner)]):
        check = runpy.run_path(str(runner))["check"]
        kit = sys.modules["casekit"]
        stand_in = SimpleNamespace(run=_run, TimeoutExpired=subprocess.TimeoutExpired)
        with mock.patch.object(kit, "subprocess", stand_in):
            return kit.main(_TOOLS[runner.parent.name], check, runner.parent)


def _run(words, **options):
    if options["input"] or not warm.can_run(words, options["env"]):
        return subprocess.run(words, **options)
    done = warm.run(words, options["cwd"], options["env"], options["timeout"])
    done.stdout, done.stderr = done.stdout.encode(), done.stderr.encode()
    return done
