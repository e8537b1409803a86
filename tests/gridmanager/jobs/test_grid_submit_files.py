"""What condor_submit says about grid jobs, and the form of their events."""

import pytest

from condorfiles.config import config_from_text
from condorfiles.events import Event, EventKind, format_event
from condorfiles.submit import Context, Description
from condorfiles.submit.context import SubmitError


def submit(folder, lines):
    warnings = []
    context = Context(config_from_text("", "SUBMIT"), folder, {}, "ann", warnings.append)
    description = Description.from_text(f"executable = /bin/true\n{lines}\nqueue\n", "job.sub")
    [cluster] = description.clusters(context, lambda: 1)
    return cluster.ad, warnings


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("grid_resource = ec2 https://x", "job.sub:3: .*no grid type 'ec2'.*'batch slurm'"),
        ("grid_resource = batch pbs", "job.sub:3: .*'pbs'.*'condor SCHEDD POOL'"),
        ("grid_resource = batch slurm ann@far", "only the Slurm of the submit machine"),
        ("grid_resource = condor far", "a schedd's name and its pool's address"),
        ("grid_resource = slurm\nbatch_extra_submit_args = -c '2", "job.sub:4: .*never closed"),
        ("grid_resource = slurm\ntransfer_input_files = http://x/y", "can't transfer URLs"),
        ("grid_resource = condor a b\ncontainer_image = x.sif", "'container_image' in a grid job"),
    ],
)
def test_what_cannot_work_is_refused_with_its_line(tmp_path, lines, said):
    with pytest.raises(SubmitError, match=said):
        submit(tmp_path, f"universe = grid\n{lines}")


@pytest.mark.parametrize(
    "lines",
    [
        "grid_resource = batch slurm",
        "universe = grid\ngrid_resource = condor a b\nbatch_queue = short",
        "universe = grid\ngrid_resource = batch slurm\nrequirements = HasDocker",
    ],
)
def test_a_command_without_effect_gets_a_warning(tmp_path, lines):
    [warning] = submit(tmp_path, lines)[1]
    assert "has no effect" in warning


def test_the_token_file_is_found_from_the_jobs_folder(tmp_path):
    ad, warnings = submit(
        tmp_path, "universe = grid\ngrid_resource = condor a b\ngrid_token_file = t"
    )
    assert (ad["GridTokenFile"], warnings) == (str(tmp_path / "t"), [])


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (25, "Grid Resource Back Up\n    GridResource: r\n"),
        (26, "Detected Down Grid Resource\n    GridResource: r\n"),
        (27, "Job submitted to grid resource\n    GridResource: r\n    GridJobId: r 7\n"),
    ],
)
def test_events_have_htcondors_form(kind, body):
    event = Event(EventKind(kind), 1, 0, 0, {"GridResource": "r", "GridJobId": "r 7"})
    assert format_event(event).endswith(f" {body}...\n")
