import subprocess
import sys
from pathlib import Path

import pytest

from condorfiles.config import ConfigError, default_pool_folder, load_config
from condorfiles.config.detected import usable_cpus, usable_memory_mib


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("state", "folder"),
    [("/state", "/state"), ("", "/home/u/.local/state"), ("relative", "/home/u/.local/state")],
)
def test_the_default_pool_is_in_the_state_folder(state, folder):
    environ = {"HOME": "/home/u", "XDG_STATE_HOME": state}
    assert default_pool_folder(environ) == Path(folder, "kuntur/pool")


def test_the_root_is_the_argument_then_the_variable_then_the_default_pool(tmp_path):
    write(tmp_path / "kuntur/pool/condor_config", "A = default")
    environ = {"XDG_STATE_HOME": str(tmp_path)}
    assert load_config(environ=environ).text("A") == "default"
    environ["CONDOR_CONFIG"] = str(write(tmp_path / "v", "A = variable"))
    assert load_config(environ=environ).text("A") == "variable"
    assert load_config(root=write(tmp_path / "a", "A = root"), environ=environ).text("A") == "root"


def test_with_no_file_htcondors_own_config_is_not_picked_up(tmp_path):
    write(tmp_path / ".condor/user_config", "A = 1")
    config = load_config(environ={"HOME": str(tmp_path)})
    assert (config.root, config.sources, config.names_set()) == (None, [], [])
    assert config.path("LOG") == tmp_path / ".local/state/kuntur/pool/log"


def test_a_relative_root_becomes_absolute(tmp_path, monkeypatch):
    root = write(tmp_path / "pool/config", "SPOOL = queue")
    monkeypatch.chdir(tmp_path)
    config = load_config(environ={"CONDOR_CONFIG": "pool/config"})
    assert (config.root, config.path("SPOOL")) == (root, tmp_path / "pool/queue")


def test_the_root_folder_is_literal_text(tmp_path):
    folder = tmp_path / "a b, it's $(LOG) ñ\udce9"
    write(folder / "d/1", "SEEN = $(SEEN) folder")
    write(folder / "local", "SEEN = $(SEEN) file")
    write(folder / "emit", "#!/bin/sh\necho SEEN = command").chmod(0o755)
    text = """
        LOCAL_CONFIG_DIR = $(CONFIG_ROOT)/d
        LOCAL_CONFIG_FILE = $(LOCAL_DIR)/local
        include command : $(CONFIG_ROOT)/emit
    """
    config = load_config(root=write(folder / "root", text), environ={})
    assert config.text("SEEN") == "command folder file"
    assert config.path("LOG") == folder / "log"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_files_as_people_save_them(tmp_path, encoding):
    (tmp_path / "c").write_bytes("# física\r\nA = 1 \\\r\n 2\r\nB = 3".encode(encoding))
    config = load_config(root=tmp_path / "c", environ={})
    assert (config.text("A"), config.text("B")) == ("1 2", "3")


def test_a_mistake_in_a_local_file_names_that_file(tmp_path):
    write(tmp_path / "d/bad", "\nif 1")
    root = write(tmp_path / "c", "LOCAL_CONFIG_DIR = $(CONFIG_ROOT)/d")
    with pytest.raises(ConfigError, match="d/bad:2: "):
        load_config(root=root, environ={})


def test_a_bad_variable_is_named():
    config = load_config(environ={"CONDOR_CONFIG": "ONLY_ENV", "_condor_COLLECTOR_PORT": "x"})
    with pytest.raises(ConfigError, match=r"^variable _condor_COLLECTOR_PORT: "):
        config.integer("COLLECTOR_PORT")


def test_loading_imports_nothing_heavy(tmp_path):
    root = write(tmp_path / "c", "use ROLE : Personal\nN = $(DETECTED_CPUS)")
    program = """
import sys
before = set(sys.modules)
from condorfiles.config import load_config
config = load_config()
config.integer("N"), config.flag("CONDOR_FSYNC"), config.text("UID_DOMAIN")
print(*set(sys.modules) - before)
"""
    command, environ = [sys.executable, "-c", program], {"CONDOR_CONFIG": str(root)}
    imported = set(subprocess.check_output(command, env=environ, text=True).split())
    assert "condorfiles.config" in imported
    assert imported.isdisjoint({"classad", "dataclasses", "lark", "psutil", "socket", "subprocess"})


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/a/b",
            "sys/fs/cgroup/a/b/cpu.max": "max 100000",
            "sys/fs/cgroup/a/b/memory.max": "max",
            "sys/fs/cgroup/a/cpu.max": "50000 100000",
            "sys/fs/cgroup/a/memory.max": f"{64 << 20}\n",
        },
        {
            "proc/self/cgroup": "2:cpu,cpuacct:/outside\n1:memory:/outside",
            "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "150000\n",
            "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": f"{64 << 20}\n",
        },
    ],
    ids=["v2 with a limit on the parent", "v1 in a container"],
)
def test_detection_honours_cgroup_limits(tmp_path, files):
    for name, text in files.items():
        write(tmp_path / name, text)
    assert (usable_cpus(tmp_path), usable_memory_mib(tmp_path)) == (1, 64)


def test_detection_honours_cpu_affinity(tmp_path, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: {2, 3, 9})
    assert usable_cpus(tmp_path) == 3


@pytest.mark.parametrize(
    ("line", "read"), [("", "kept own"), ("LOCAL_CONFIG_DIR_EXCLUDE_REGEXP = ^own$", "kept old~")]
)
def test_some_files_of_a_config_folder_are_skipped(tmp_path, line, read):
    for name in ("kept", "old~", "own"):
        write(tmp_path / "d" / name, f"SEEN = $(SEEN) {name}")
    root = write(tmp_path / "root", f"LOCAL_CONFIG_DIR = {tmp_path}/d\n{line}")
    assert load_config(root=root, environ={}).words("SEEN") == read.split()


def test_a_missing_local_file_is_an_error_unless_it_is_not_required(tmp_path):
    text = f"LOCAL_CONFIG_FILE = {tmp_path}/absent, {write(tmp_path / 'there', 'A = 1')}\n"
    with pytest.raises(ConfigError, match="absent"):
        load_config(root=write(tmp_path / "root", text), environ={})
    root = write(tmp_path / "root", f"{text}REQUIRE_LOCAL_CONFIG_FILE = false")
    assert load_config(root=root, environ={}).text("A") == "1"
