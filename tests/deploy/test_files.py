"""Each file in deploy/ passes the real tool for its kind, and they agree with one another."""

import json
import re
import shutil
import subprocess
import tomllib

import pytest
from deploy_files import CONTAINERFILE, DEPLOY, IMAGE_COMMAND, SERVICES, manifests, pod, unit
from live_pool import BIN, ROOT

from condorfiles.config import load_config
from kuntur.config_report import examine


def run(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def test_systemd_finds_no_fault_in_the_units(tmp_path):
    for file in DEPLOY.glob("systemd/*"):  # It also wants the programs to exist.
        text = file.read_text().replace("/opt/kuntur/bin", str(BIN))
        (tmp_path / file.name).write_text(text.replace("%h/.local/bin", str(BIN)))
    assert run("systemd-analyze", "verify", *tmp_path.iterdir()) == ""


def test_compose_takes_its_file():
    file = DEPLOY / "container/compose.yaml"
    services = json.loads(run("docker-compose", "-f", file, "config", "--format=json"))["services"]
    build = services["central"]["build"]
    assert (build["context"], (ROOT / build["dockerfile"]).is_file()) == (str(ROOT), True)


def test_the_manifests_fit_the_schemas_of_kubernetes():
    validator = pytest.importorskip("kubernetes_validate")
    assert [each["kind"] for each in manifests()] == ["Service", "StatefulSet", "Deployment"]
    for each in manifests():
        validator.validate(each, validator.latest_version(), strict=True)


@pytest.mark.parametrize("file", sorted(DEPLOY.glob("config/*")), ids=lambda file: file.name)
def test_a_roles_config_draws_no_warning(file):
    assert "WARNING" not in run("condor_check_config", file)


@pytest.mark.parametrize("role", ["central", "submit", "execute"])
def test_a_roles_suggested_lines_draw_no_warning_either(role, tmp_path):
    text, count = re.subn(r"(?m)^# (?=\w+ = )", "", (DEPLOY / f"config/{role}.conf").read_text())
    (tmp_path / "config").write_text(f"SHARED_POOL = true\n{text}")
    assert count and list(examine(tmp_path / "config")) == []


def test_the_manual_gives_compose_only_flags_that_it_has():
    page = (ROOT / "docs/deploying.md").read_text()
    uses = re.findall(r"docker compose (build|up) (.*)", page)
    assert uses
    for verb, rest in uses:
        known = run("docker-compose", verb, "--help").split()
        assert set(re.findall(r"--[\w-]+", rest)) <= set(known)


def test_the_images_accounts_have_fixed_ids_that_no_slot_account_gets():
    """After an upgrade, the central manager refuses a volume whose keys have another owner."""
    ids = [re.search(r"--uid (\d+)", line) for line in re.findall("useradd -.*", CONTAINERFILE)]
    assert len(ids) == 2 and all(ids)
    for file in DEPLOY.glob("config/container-*"):
        first, last = map(int, load_config(root=file).text("SLOT_ACCOUNT_IDS").split("-"))
        assert not any(first <= int(each[1]) <= last for each in ids)


def test_a_stop_is_not_cut_short():
    def patience(name):
        config = load_config("MASTER", root=DEPLOY / f"config/{name}.conf")
        return config.number("SHUTDOWN_GRACEFUL_TIMEOUT") + config.number("SHUTDOWN_FAST_TIMEOUT")

    def seconds(text):
        number = text.rstrip("mins")
        return int(number) * (1 if text.endswith("s") else 60)

    for role, name in (("central", "central"), ("node", "execute"), ("node", "submit")):
        assert seconds(unit(role)["TimeoutStopSec"]) > patience(name)
    for role, kind in (("central", "StatefulSet"), ("worker", "Deployment")):
        allowed = seconds(SERVICES[role]["stop_grace_period"])
        assert allowed == pod(kind)["terminationGracePeriodSeconds"] > patience(f"container-{role}")


def test_every_central_container_has_one_command_and_one_set_of_capabilities():
    [central], [worker] = pod("StatefulSet")["containers"], pod("Deployment")["containers"]
    assert central["command"] == SERVICES["central"]["command"] == IMAGE_COMMAND
    assert central["securityContext"] == worker["securityContext"]


def test_the_image_gets_every_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert {f"!{name}" for name in packages} <= set((ROOT / ".dockerignore").read_text().split())
