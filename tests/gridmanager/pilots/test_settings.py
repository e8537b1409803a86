"""Sites in the config file and on the command line, and what a worker makes of its allocation."""

import subprocess

import pytest
from pool_harness import RUNNING
from site_of_machines import ANN, SERVICE, needs_root

from condorfiles.config import ConfigError
from condorfiles.config.loading import config_from_text
from daemoncore.pilots.briefing import Briefing
from daemoncore.pilots.sites import read_sites
from kuntur.pilot.allocation import Allocation
from kuntur.pilot.entries import with_site, without_site

POOL = "SHARED_POOL = true\nOWNER_ONLY_POOL = true\n"
SITE = POOL + "PILOT_SITES = a\nPILOT_A_KIND = slurm\n"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("PILOT_A_KIND = pbs", "must be one of slurm"),
        ("PILOT_SITES = a-b", "is no name for a site"),
        ("PILOT_A_HOSTS = x", "is for ssh, not slurm"),
        ("PILOT_A_OPTIONS = 'open", "can't be split"),
        ("PILOT_A_KEEP = true", "needs PILOT_A_NODES"),
        ("PILOT_A_MIN_BLOCK_NODES = 5", "is more than the site"),
        ("PILOT_A_DRAIN_TIME = 3600", "must be less than PILOT_A_TIME"),
        ("PILOT_A_SETTINGS = /nonexistent", "can't be read"),
        ("PILOT_A_USERS = ann@home", "without a domain"),
    ],
)
def test_a_bad_setting_is_named_with_its_line(line, complaint):
    with pytest.raises(ConfigError, match=f":5: .*{complaint}"):
        read_sites(config_from_text(SITE + line))


def test_a_personal_pool_is_told_how_to_have_sites():
    with pytest.raises(ConfigError, match="kuntur up --shared"):
        read_sites(config_from_text("PILOT_SITES = a"))


def test_an_entry_keeps_its_text_and_leaves_no_trace():
    setup = """. $(conda info --base)/x "$HOME" # $ENV(X) 'y'"""
    text = with_site(
        with_site(POOL, "a", {"KIND": "local", "SETUP": setup}), "b", {"KIND": "slurm"}
    )
    assert [site.setup for site in read_sites(config_from_text(text))] == [setup, ""]
    assert without_site(without_site(text, "a"), "b") == POOL


def test_a_worker_takes_what_its_own_kind_of_site_has_given(tmp_path):
    (tmp_path / "ad").write_text("Cpus = 3\nMemory = 700\n")
    environ = {"SLURM_CPUS_ON_NODE": "8", "SLURM_MEM_PER_CPU": "100", "SLURM_JOB_END_TIME": "1500"}
    environ |= {"_CONDOR_MACHINE_AD": str(tmp_path / "ad"), "_CONDOR_SCRATCH_DIR": "/scratch"}

    def given(kind):
        return Allocation.of(Briefing("", "", "", 600, 60, 60, kind), environ, 1000)

    assert given("slurm") == (8, 800, 1500, None, True)
    assert given("condor") == (3, 700, 1600, "/scratch", True)
    assert given("ssh") == (0, 0, 1600, None, False)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("pbs", "say which kind"),
        ("local --memory lots", "--memory needs a size"),
        ("local --keep", "--keep needs --nodes"),
        ("local --cpus 0", "--cpus"),
        ("local --start ((", "--start"),
        ("condor", "--wrapper must lead"),
    ],
)
def test_a_bad_flag_is_named_and_starts_nothing(tmp_path, options, complaint):
    words = ["kuntur", "pilots", "add", *options.split(), "--dir", tmp_path]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 1
    assert complaint in done.stderr
    assert not (tmp_path / "master.pid").exists()
    assert all("PILOT" not in file.read_text() for file in tmp_path.glob("condor_config"))


def test_a_personal_pool_is_not_restarted_under_running_jobs(pool):
    job = pool.submit("wait_for never")
    job.reaches(RUNNING)
    assert "evict 1 running job(s)" in pool.refuses("kuntur pilots add local")
    assert "no pilot site" in pool.run("kuntur pilots list")
    assert job.status() == RUNNING


@needs_root
def test_in_roots_pool_only_root_adds_sites_and_must_say_for_whom(site):
    pool = site.central("DAEMON_LIST = MASTER COLLECTOR")
    add = "kuntur pilots add slurm --bin /nonexistent"
    assert "only root can change the sites" in pool.refuses(add)
    assert "--users must say whose jobs" in pool.refuses_admin(add)
    assert "could then read the pool's keys" in pool.refuses_admin("kuntur pilots add local")
    said = pool.admin(f"{add} --users {ANN}")
    assert f"commands run as {SERVICE}" in said
    assert f"the jobs of {ANN}" in said
    assert pool.run("kuntur pilots list").splitlines()[1].split()[:2] == ["slurm", "slurm"]
