import os

import pytest

from condorfiles.config import config_from_text
from condorfiles.errors import FileError
from condorfiles.submit import Context, Description, SubmitError


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("request_memory = 2 gigs", "KB, MB, GB or TB"),
        ('request_memory = "2GB"', "Leave out the quotes"),
        ("request_memory = -5", "negative"),
        ("request_disk = 99999999999999999999T", "too large"),
        ("hold = maybe", "true or false"),
        ("priority = high", "whole number"),
        ("kill_sig = SIGNOPE", "such as SIGINT"),
        ("universe = vanila", "Did you mean 'vanilla'?"),
        ("+Project = ice sheets", "double quotes"),
        ("+a.b = 1", "attribute's name"),
        ("+ProcId = 1", "can't be set"),
        ('arguments = "a" b', "must end with the matching one"),
        ("environment = A", "NAME=value"),
        ('transfer_output_remaps = "a"', "has no '='"),
        ("accounting_group = two words", "spaces"),
        ("max_retries = -1", "negative"),
        ("concurrency_limits = a:b", "NAME:COUNT"),
        ("request_memory 2GB", "Write 'request_memory = 2GB'"),
        ("executable =\nexectuable = job.sh", "Is 'exectuable' misspelt?"),
        ("executable = .", "is a folder"),
        ("executable = sh", "did you mean /"),
        ("initialdir = absent", "Create it first"),
        ("log = absent/job.log", "Create it first"),
        ("log = .", "is a folder"),
        ("queue = 3", "Write 'queue 3'"),
        ("qeue 3", "Did you mean 'queue'?"),
        ("queue -1", "can't queue -1"),
        ("queue 2 x", "not a number of jobs"),
        ("queue x in", "items are missing"),
        ("queue x in [::0] a", "1 or more"),
    ],
)
def test_an_error_gives_the_line_and_the_remedy(desk, line, remedy):
    desk.environ = {"PATH": os.defpath}
    with pytest.raises(FileError) as error:
        desk.job(line)
    assert str(error.value).startswith("a.sub:2: ")
    assert remedy in str(error.value)


def test_an_error_in_a_later_job_shows_that_jobs_value(desk):
    with pytest.raises(FileError, match=r"a\.sub:2: priority = x: "):
        desk.jobs("priority = $(p)\nqueue p in (1 x)")


def test_a_bad_default_is_blamed_on_the_config(desk):
    desk.config = "\nJOB_DEFAULT_REQUESTMEMORY = 1 +"
    with pytest.raises(FileError, match=":2: JOB_DEFAULT_REQUESTMEMORY = 1 "):
        desk.job("")


def test_an_absurd_count_is_refused_before_any_job_is_made(desk):
    with pytest.raises(FileError, match="the limit is"):
        desk.clusters("queue 1000000000000")


def test_a_site_can_forbid_copying_the_whole_environment(desk):
    desk.config, desk.environ = "SUBMIT_ALLOW_GETENV = false", {"A": "1"}
    assert desk.job("getenv = A")["Environment"] == "A=1"
    with pytest.raises(FileError, match="SUBMIT_ALLOW_GETENV"):
        desk.job("getenv = true")


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("request_memroy = 2", "Did you mean 'request_memory'?"),
        ("request_cpu = 2", "unknown command 'request_cpu'. Did you mean 'request_cpus'?"),
        ("ouptut = o", "Did you mean 'output'?"),
        ("colour = red", "nothing uses it"),
        ("arguments = $(typo)", "$(typo) is not set"),
        ("notification = always", "does not act on 'notification = always' yet"),
        ("next_job_start_delay = $(Process)", "does not act on 'next_job_start_delay' yet"),
        ("input = absent.$(Process)", "absent.0"),
        ("output = absent$(Process)/o", "no folder"),
    ],
)
def test_a_warning_gives_the_line_once_for_all_jobs(desk, line, says):
    assert len(desk.jobs(f"{line}\nqueue 3")) == 3
    [warning] = desk.warnings
    assert warning.startswith("a.sub:2: ") and says in warning


def test_a_line_after_the_last_queue_statement_gets_a_warning(desk):
    desk.jobs("queue\npriority = 1")
    assert desk.warnings == [
        "a.sub:3: priority is set after the last queue statement, so no job gets it."
    ]


def test_a_clean_description_gets_no_warning(desk):
    desk.jobs("""
        universe = vanilla
        notification = NEVER
        when_to_transfer_output = ON_EXIT
        stream_output = false
        machine_count = 1
        request_gpus = 0
        requirements =
        count = 2
        name = run
        tag = $(name)$(Item)$(optional:)
        output = $(tag).out
        log = /dev/null
        queue $(count)
    """)
    assert desk.warnings == []


@pytest.mark.parametrize(
    "line",
    [
        "universe = java",
        "universe = vm",
        "log = absent/job.log",
    ],
)
def test_a_job_that_cannot_run_is_refused_except_in_a_dry_run(desk, line):
    with pytest.raises(FileError, match=r"a\.sub:2: "):
        desk.job(line)
    assert desk.job(line, dry_run=True)["ProcId"] == 0
    [warning] = desk.warnings
    assert warning.endswith("A real submission is refused.")


@pytest.mark.parametrize("line", ["input = $(name)/a", "error = $(name)/e"])
def test_strict_file_checks_cover_every_job(desk, line):
    desk.config = "SUBMIT_SKIP_FILECHECKS = false"
    desk.write("here/a")
    text = f"{line}\nqueue name in (here absent)"
    with pytest.raises(FileError, match="absent"):
        desk.jobs(text)
    assert len(desk.jobs(text, check_files=False)) == 2


def test_every_jobs_log_is_checked_and_none_is_created(desk):
    desk.write("run0/a")
    with pytest.raises(FileError, match="run1"):
        desk.jobs("log = run$(Process)/log\noutput = out\nqueue 2")
    assert sorted(path.name for path in desk.folder.rglob("*")) == ["a", "job.sh", "run0"]


def test_a_misspelt_request_with_a_unit_is_named_as_misspelt(tmp_path):
    text = "executable = /bin/true\nrequest_memroy = 2GB\nqueue"
    context = Context(config_from_text("", "SUBMIT"), tmp_path, {}, "ann", print)
    with pytest.raises(SubmitError, match=r"job\.sub:2: .* Did you mean 'request_memory'"):
        list(Description.from_text(text, "job.sub").clusters(context, lambda: 1))


@pytest.mark.parametrize(
    ("config", "count"), [("", 1), ("WARN_ON_UNUSED_SUBMIT_FILE_MACROS = no", 0)]
)
def test_a_line_that_nothing_uses_is_pointed_out_unless_the_site_says_no(desk, config, count):
    desk.config = config
    desk.job("flavour = mint")
    assert ["flavour" in warning for warning in desk.warnings] == [True] * count


@pytest.mark.parametrize(
    ("command", "idle_with", "works_with"),
    [
        ("nice_user = true", "accounting_group = lab", ""),
        ("require_gpus = Capability > 7", "", "request_gpus = 1"),
        ("gpus_minimum_memory = 8GB", "", "+RequestGPUs = 1"),
    ],
)
def test_a_command_that_can_have_no_effect_says_so(desk, command, idle_with, works_with):
    desk.job(f"{command}\n{works_with}")
    assert desk.warnings == []
    desk.job(f"{command}\n{idle_with}")
    [warning] = desk.warnings
    assert warning.startswith("a.sub:2: ") and command.split()[0] in warning
