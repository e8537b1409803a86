"""What a site's knobs make of a block, with scripts in place of the site's commands."""

import asyncio
import subprocess
from types import SimpleNamespace

import pytest

from condorfiles.config import config_from_text
from daemoncore.pilots.briefing import Briefing
from gridmanager.batch.adapter import SiteError
from gridmanager.pilots.core import Core, Look
from gridmanager.pilots.driver import Driver
from gridmanager.pilots.tasks import task_for
from kuntur.pilot.allocation import Allocation

SITE = """
SHARED_POOL = true
OWNER_ONLY_POOL = true
LOCAL_DIR = {0}
PILOT_SITES = a
PILOT_A_KIND = slurm
PILOT_A_NODES = 1
PILOT_A_BIN = {0}
"""


class Site:
    """It has one block. Each of its commands notes its arguments, and then runs `script`."""

    def __init__(self, folder, settings, script="echo 77"):
        self.folder = folder
        for name in ("sbatch", "ssh"):
            notes = f'printf "%s\\n" "$@" "WORD=$WORD" >> "{folder}/words"'
            (folder / name).write_text(f"#!/bin/sh\n{notes}\n{script}\n")
            (folder / name).chmod(0o755)
        config = config_from_text(SITE.format(folder) + settings)
        core = Core(config, [], {}, 0)
        core.on_look(Look([], [], {}, {}), 1)
        [block] = core.blocks.values()
        self.task = task_for(block, core.suppliers["a"].site, "invite", 60)
        self._driver = Driver(block.route, SimpleNamespace(config=config), core, None, None)

    def submit(self):
        return asyncio.run(self._driver._adapter().submit(self.task))

    def words(self):
        return (self.folder / "words").read_text().splitlines()


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("PILOT_A_CPUS = 6", "--cpus-per-task=6"),
        ("PILOT_A_MEMORY = 7000", "--mem=7000M"),
        ("PILOT_A_GPUS = 2", "--gres=gpu:2"),
        ("PILOT_A_TIME = 7200", "--time=120"),
        ("PILOT_A_QUEUE = short", "--partition=short"),
        ("PILOT_A_PROJECT = lab", "--account=lab"),
        ("PILOT_A_OPTIONS = --comment 'a b'", "a b"),
        ("PILOT_A_WRAPPER = env 'WORD=c d'", "WORD=c d"),
    ],
)
def test_a_setting_reaches_the_sites_submit_command(tmp_path, line, word):
    site = Site(tmp_path, line)
    assert site.submit() == "77" and word in site.words()


def test_a_blocks_script_is_in_the_sites_folder(tmp_path):
    site = Site(tmp_path, f"PILOT_A_FOLDER = {tmp_path}/shared")
    site.submit()
    [script] = tmp_path.rglob("batch.sh")
    assert script.is_relative_to(tmp_path / "shared") and f"--chdir={script.parent}" in site.words()


def test_ssh_gets_the_sites_options(tmp_path):
    ssh = "PILOT_A_KIND = ssh\nPILOT_A_HOSTS = node\nPILOT_A_SSH_OPTIONS = -i 'my key'"
    site = Site(tmp_path, ssh, "exit 255")
    with pytest.raises(SiteError, match="node"):
        site.submit()
    assert site.words().index("my key") == site.words().index("-i") + 1 < site.words().index("node")


def test_a_command_that_hangs_is_given_up(tmp_path):
    with pytest.raises(SiteError, match="did not end within 1 s"):
        Site(tmp_path, "PILOT_COMMAND_TIMEOUT = 1", "exec sleep 600").submit()


def test_the_sites_python_runs_the_worker_after_the_sites_setup(tmp_path):
    (python := tmp_path / "python").write_text('#!/bin/sh\necho "$WORD $*"; cat\n')
    python.chmod(0o755)
    task = Site(tmp_path, f"PILOT_A_PYTHON = {python}\nPILOT_A_SETUP = cat; export WORD=ready").task
    home = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    said = subprocess.check_output(task.command, input=task.secret, text=True, env=home)
    assert said.splitlines()[-2:] == ["ready -P -m kuntur.pilot", task.secret]


@pytest.mark.parametrize(
    ("line", "folder"), [("", "/slurms"), ("PILOT_A_SCRATCH = /ours", "/ours")]
)
def test_a_worker_works_in_the_sites_scratch_folder(tmp_path, line, folder):
    briefing = Briefing.parse(Site(tmp_path, line).task.secret)
    assert Allocation.of(briefing, {"SLURM_TMPDIR": "/slurms"}, 0).scratch == folder
