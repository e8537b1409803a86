import os
import subprocess

import pytest
import warm
from pool_harness import DEADLINE

CLEAN = """\
# A site's own macros are its own business.
use ROLE : Personal
use FEATURE : PartitionableSlot
RELEASE_DIR = /opt/lab
Site = "lab #1"
Rack = 7
MEMORY_ = 512
MEMORY = $(MEMORY_) * 2
TOOLS = $(RELEASE_DIR)/tools $(OPTIONAL_EXTRAS)
STARTD_EXPRS = Site
SUBMIT_EXPRS = +Rack
NUM_CPU = true
if $(NUM_CPU)
  STARTD.NUM_CPUS = 4
endif
PREEMPT = false
GROUP_NAMES = Optics, optics.lab
GROUP_QUOTA_HALF = 0.5
GROUP_QUOTA_DYNAMIC_optics = $(GROUP_QUOTA_HALF)
GROUP_QUOTA_optics.lab = 2
"""


@pytest.fixture
def check(tmp_path):
    def run(text):
        (tmp_path / "site.conf").write_text(text)
        return warm.run(["condor_check_config", "site.conf"], tmp_path, dict(os.environ), DEADLINE)

    return run


def test_a_clean_config_gets_no_complaint(tmp_path):
    (tmp_path / "site.conf").write_text(CLEAN)
    command = ["condor_check_config", "site.conf"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("text", "level", "words"),
    [
        ("MEMORY = 4GB", "ERROR", "not a number"),
        ("NUM_SLOTS = 99999", "ERROR", "need more Cpus"),
        ("SLOT_TYPE_1 = cpus=two\nNUM_SLOTS_TYPE_1 = 1", "ERROR", "no share"),
        ("SUSPEND = (a >", "ERROR", "not an expression"),
        ("Lab = my lab\nSUBMIT_ATTRS = +Lab", "ERROR", "not an expression"),
        ("A = $(B)\nB = $(A)", "ERROR", "circle"),
        ("what is this", "ERROR", "not a setting"),
        ("STRAT = true", "WARNING", "Did you mean START?"),
        ("STARTD_ATRS = $(STARTD_ATRS) A", "WARNING", "Did you mean STARTD_ATTRS?"),
        ("NUM_SLOT_TYPE_2 = 1", "WARNING", "Did you mean NUM_SLOTS_TYPE_2?"),
        ("SHEDD.UID_DOMAIN = a", "WARNING", "Did you mean SCHEDD.UID_DOMAIN?"),
        ("A = $(DETECTED_MEMROY)", "WARNING", "Did you mean $(DETECTED_MEMORY)?"),
        ("LOG = $(RELEASE_DIR)/log", "WARNING", "is empty"),
        ("UID_DOMAIN = lab # ours", "WARNING", "'# ours' is part of the value"),
        ("UID_DOMAIN = \u201clab\u201d", "WARNING", "curly quotes"),
        ("SEC_WRITE_INTEGRITY = required", "WARNING", "its owner alone"),
        ("GROUP_QUOTA_DYNAMIC_optcs = 1\nGROUP_NAMES = optics", "WARNING", "Did you mean optics?"),
        ("GROUP_PRIO_FACTOR_lab = 5", "WARNING", "GROUP_NAMES does not list lab."),
        ("JAVA = /usr/bin/java", "WARNING", "does not support"),
        ("USE_SHARED_PORT = true", "NOTE", "not needed"),
    ],
)
def test_a_finding_names_its_line(check, text, level, words):
    done = check(f"# site\n{text}\n")
    found = [line for line in done.stderr.splitlines() if words in line and "site.conf:2: " in line]
    assert len(found) == 1 and found[0].startswith(level), done.stderr
    assert done.returncode == (level == "ERROR")


def test_a_missing_user_map_is_an_error(check):
    done = check("CLASSAD_USER_MAP_NAMES = a\nCLASSAD_USER_MAPFILE_a = /no/such/map")
    assert done.returncode == 1 and "can't read /no/such/map" in done.stderr


def test_a_template_is_reported_once_at_its_use(check):
    assert check("\nuse FEATURE : StartdCronPeriodic(probe, 5m, /bin/true)").stderr == ""
    (line,) = check(
        "\nuse FEATURE : StartdCronPeriodic(probe, soon, /bin/true)"
    ).stderr.splitlines()
    assert "site.conf:2:" in line and "STARTD_CRON_probe_PERIOD" in line


def test_a_start_prints_a_short_form_and_goes_on(tmp_path):
    site = tmp_path / "site.conf"
    site.write_text("".join(f"SEC_RULE{number} = x\n" for number in range(30)))
    command = ["kuntur", "run", "--config", site, "--", "echo", "hi"]
    done = subprocess.run(command, capture_output=True, text=True)

    warnings = [line for line in done.stderr.splitlines() if line.startswith("WARNING")]
    assert done.stdout == "hi\n" and len(warnings) == 5 and f"{site}:1:" in warnings[0]
    assert warnings[-1].endswith(f"26 more. To see all: condor_check_config {site}")
