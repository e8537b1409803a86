"""What a container runtime is asked to do, for a job's commands and the machine's knobs."""

import asyncio

import pytest
from made_jobs import job_ad

from classad import ClassAd
from condorfiles.config import config_from_text
from daemoncore.runtimes import Mount
from daemoncore.wire.starters_pb2 import Begin
from launcher.messages import Job
from starter.records import Record
from starter.ways.apptainer import Apptainer
from starter.ways.container import Container
from starter.ways.docker import Docker
from starter.ways.settings import Settings
from starter.ways.way import CannotRunError

DOCKER = "universe = docker\ndocker_image = localhost/image\n"


def command_of(way, folder, commands, settings=""):
    """The runtime is a script that has every image, and notes how it is called."""
    (runtime := folder / "runtime").write_text(f'#!/bin/sh\necho "$1" >> "{folder}/calls"\n')
    runtime.chmod(0o755)
    slot = ClassAd({"DockerProgram": str(runtime), "SingularityProgram": str(runtime)})
    ad = job_ad(f"executable = /bin/true\n{commands}", folder)
    job = Job("", ["/bin/true"], {}, str(folder), "/dev/null", "/dev/null", "/dev/null", 15, 0)
    box = Container.of(Record("", Begin(), str(folder)), ad, job)
    own = Settings.of(config_from_text(settings, "STARTER"))
    return asyncio.run(way(own, box, slot, ad).prepare(job)).command


@pytest.mark.parametrize(
    ("commands", "settings", "calls"),
    [
        ("", "", ["image"]),
        ("docker_pull_policy = always", "", ["pull"]),
        ("docker_pull_policy = always", "CONTAINER_PULL_IMAGES = false", ["image"]),
    ],
)
def test_an_image_that_is_there_is_fetched_only_on_request(tmp_path, commands, settings, calls):
    command_of(Docker, tmp_path, DOCKER + commands, settings)
    assert (tmp_path / "calls").read_text().split() == calls


@pytest.mark.parametrize("overrides", [False, True])
def test_the_images_entry_point_runs_unless_the_job_overrides_it(tmp_path, overrides):
    command = command_of(Docker, tmp_path, f"{DOCKER}docker_override_entrypoint = {overrides}")
    assert ("--entrypoint=" in command) == overrides


def test_a_job_may_join_only_a_network_that_the_machine_offers(tmp_path):
    commands = f"{DOCKER}docker_network_type = lab"
    with pytest.raises(CannotRunError):
        command_of(Docker, tmp_path, commands)
    assert "--network=lab" in command_of(Docker, tmp_path, commands, "DOCKER_NETWORKS = other, lab")


@pytest.mark.parametrize(
    ("commands", "folder"), [("", "/srv"), ("container_target_dir = /a", "/a")]
)
def test_the_machine_says_where_the_sandbox_is_unless_the_job_does(tmp_path, commands, folder):
    image = f"container_image = {tmp_path}\ntransfer_container = false\n"
    command = command_of(Apptainer, tmp_path, image + commands, "SINGULARITY_TARGET_DIR = /srv")
    assert command[command.index("--pwd") + 1] == folder
    assert Mount(str(tmp_path), folder).flags()[1] in command
