"""Where cgroups are found, and version 2's files, on a folder that stands in for the kernel."""

import os

import pytest

from launcher.cgroups import Cgroup, Site, clear_own_cgroup, find_sites, remove_noted

KERNELS_FILES = ("cgroup.procs", "memory.max", "memory.swap.max", "memory.events", "cpu.weight")


def make(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture
def service(tmp_path):
    """A delegated cgroup, with the daemons in one below it."""
    make(tmp_path, {"proc/self/cgroup": "0::/pool.service/daemons\n"})
    folder = tmp_path / "sys/fs/cgroup/pool.service"
    for place, procs in ((folder, ""), (folder / "daemons", "12\n")):
        files = {"controllers": "cpu io memory\n", "subtree_control": "", "procs": procs}
        make(place, {f"cgroup.{name}": text for name, text in files.items()})
    return folder


@pytest.mark.parametrize("base", ["", ".", "absent", "pool.service/daemons/.."])
def test_no_cgroup_is_used_unless_it_can_hand_memory_down(tmp_path, service, base):
    assert find_sites(base, str(tmp_path)) == []


def test_version_1_has_a_site_in_each_hierarchy(tmp_path):
    make(tmp_path, {"proc/self/cgroup": "3:cpu,cpuacct:/a\n2:memory:/b\n1:pids:/\n0::/\n"})
    mounts = tmp_path / "sys/fs/cgroup"
    make(mounts, {f"{name}/cgroup.procs": "" for name in ("cpu,cpuacct/a", "memory/b", "pids")})
    assert [site[:3] for site in find_sites(".", str(tmp_path))] == [
        (1, ("memory",), f"{mounts}/memory/b"),
        (1, ("cpu",), f"{mounts}/cpu,cpuacct/a"),
    ]


def test_version_2_is_limited_entered_and_read(tmp_path, service, monkeypatch):
    sites = find_sites("/pool.service", str(tmp_path))
    assert sites == [Site(2, ("memory", "cpu"), str(service), f"{service}/daemons")]
    folder, mkdir = service / "kuntur-job-k1", os.mkdir

    def as_the_kernel(path):
        mkdir(path)
        for name in KERNELS_FILES:
            (folder / name).touch()

    monkeypatch.setattr(os, "mkdir", as_the_kernel)
    cgroup = Cgroup(f"{tmp_path}/k1", sites)
    cgroup.create(memory_mib=64, cpus=3)
    monkeypatch.undo()
    cgroup.enter()
    assert (service / "cgroup.subtree_control").read_text() == "+memory +cpu"
    written = [(folder / name).read_text() for name in KERNELS_FILES]
    assert written == ["0", str(64 << 20), "0", "", "300"]
    make(folder, {"memory.events": "max 0\noom 0\noom_kill 1\n", "memory.current": "4096\n"})
    assert (cgroup.ran_out(), cgroup.charged_bytes()) == (False, 4096)
    make(folder, {"memory.events": "max 9\noom 1\noom_kill 1\n"})
    assert cgroup.ran_out()


def test_tidying_up_removes_only_the_keepers_own_cgroups(tmp_path):
    folders = [tmp_path / name for name in ("kuntur-job-k1", "kuntur-job-k2", "other")]
    for folder in folders:
        folder.mkdir()
    (tmp_path / "k1.cgroups").write_text("\0".join(map(str, folders)))
    remove_noted(f"{tmp_path}/k1")
    assert [folder.exists() for folder in folders] == [False, True, True]


@pytest.mark.parametrize("others", ["", "1\n"])
def test_a_process_that_is_alone_in_its_cgroup_makes_room_for_those_of_jobs(
    tmp_path, service, others
):
    make(tmp_path, {"proc/self/cgroup": "0::/pool.service\n"})
    door = "kuntur-daemons/cgroup.procs"
    make(service, {"cgroup.procs": f"{others}{os.getpid()}\n", door: ""})
    clear_own_cgroup(str(tmp_path))
    assert (service / door).read_text() == ("" if others else "0")


def test_jobs_cgroups_are_made_beside_the_one_that_the_daemons_have_stepped_into(tmp_path, service):
    make(tmp_path, {"proc/self/cgroup": "0::/pool.service/kuntur-daemons\n"})
    (service / "daemons").rename(home := service / "kuntur-daemons")
    assert find_sites(".", str(tmp_path)) == [Site(2, ("memory", "cpu"), str(service), str(home))]
