"""An sbatch that prints a number and fails, with scripts in place of Slurm's commands."""

import pytest
from site_driver import Driver

from gridmanager.batch.adapter import RejectedError, SiteError, State
from gridmanager.batch.kinds import Access

HEADING = "echo 'JOBID|NAME|STATE|'"


def site_with(folder, **scripts):
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return Driver("slurm", Access(folder / "tasks", bin_folder=str(folder)))


def test_its_number_is_no_id_and_the_task_can_be_submitted_again(tmp_path):
    site = site_with(tmp_path, sbatch="echo 503; exit 1", squeue=HEADING)
    with pytest.raises(SiteError, match="exited with 1: 503") as caught:
        site.call("submit", task := site.task("true"))
    assert not isinstance(caught.value, RejectedError)
    assert (site.report(task.tag).id, site.report(task.tag).state) == ("", State.QUEUED)
    (site.access.folder / task.tag / "settling").write_text("0")
    assert site.report(task.tag) is None
    assert site_with(tmp_path, sbatch="echo 77").call("submit", task) == "77"


def test_its_number_hides_no_refusal(tmp_path):
    site = site_with(tmp_path, sbatch="echo 503; echo 'invalid partition' >&2; exit 1")
    with pytest.raises(RejectedError, match="invalid partition"):
        site.submit("true")


def test_a_job_that_it_has_made_all_the_same_is_found_by_name(tmp_path):
    row = 'for last; do :; done; echo "77|${last#--name=}|PENDING|N/A|N/A|0|None|"'
    site = site_with(tmp_path, sbatch="echo 77; exit 255", squeue=f"{HEADING}; {row}")
    with pytest.raises(SiteError, match="exited with 255"):
        site.call("submit", task := site.task("true"))
    assert site.report(task.tag).id == "77"
