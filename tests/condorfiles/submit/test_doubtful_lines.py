import pytest

from condorfiles.errors import FileError
from condorfiles.submit.programs import why_it_cannot_start


def elf(machine):
    return b"\x7fELF\x02\x01".ljust(18, b"\0") + machine.to_bytes(2, "little")


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("request_memory = 8", "this means 8 MB"),
        ("RequestMemory = 1$(Process)", "this means 12 MB"),
        ("request_disk = 20", "this means 20 KB"),
        ("request_cpus = four", "'four' is an attribute reference"),
        ('+Owner = "somebody-else"', "belongs to the account that submits it"),
        ("MY.QDate = time() - 100", "the schedd sets it"),
        ("+Flavour = workday", "quote it"),
        ("MY.Project = ice-sheets", "'ice' is an attribute reference"),
        ("+Host = node.example", "'node' is an attribute reference"),
        ("on_exit_remove = ExitCod =?= 0", "Did you mean 'ExitCode'?"),
        ("on_exit_hold_reason = failed", "attribute reference"),
        ("rank = Memroy", "Did you mean 'Memory'?"),
        ('requirements = "Memory > 5"', "this is text"),
        ("output = o.txt # note", "read as 'output = o.txt # note'"),
        ("input = job.sh# note", "starts a comment only"),
        ("arguments = -n 5 #five\nerror = e", "starts a comment only"),
        ("name = a # note\noutput = $(name).out", "read as 'output = a # note.out'"),
        ("arguments = \u201ca b\u201d", "typographic quote (U+201C)"),
        ('arguments = "-t \u2018a b\u2019"', "typographic quote"),
        ("batch_name = \u201ea\u201c", "typographic quote"),
        ("output = \xabo\xbb", "typographic quote"),
        ("arguments = \udc93a\udc94", "byte 0x93"),
        ("arguments = \u2013verbose", "typographic dash"),
        ("arguments = -x \u22125", "typographic dash"),
        ("arguments = a\xa0b", "special space"),
        ('output = "my file"', "part of the name"),
        ("transfer_input_files = job.sh, ~/data", "$ENV(HOME)"),
        ("error = $SCRATCH/e", "$ENV(SCRATCH)"),
        ("arguments = $ENV(ABSENT)", "$ENV(ABSENT) is not set"),
        ('transfer_output_remaps = "a = job.sh/new/a"', "not a folder"),
        ("transfer_output_files = a/x, b/x", "both arrive as 'x'"),
        ("aws_access_key_id_file = absent\naws_secret_access_key_file = job.sh", "can't find"),
    ],
)
def test_a_doubtful_line_gets_one_warning_for_all_jobs(desk, line, says):
    assert len(desk.jobs(f"{line}\nqueue 3")) == 3
    [warning] = desk.warnings
    assert warning.startswith("a.sub:2: ") and says in warning


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("request_disk = -5GB", "negative"),
        ("request_cpus = 1 - 3", "negative"),
        ("request_licences = -1", "negative"),
        ("request_cpus = true", "must be a number"),
        ('request_gpus = "1"', "Leave out the quotes"),
        ('+RequestMemory = "2GB"', "Leave out the quotes"),
        ("+Name = \u201ca\u201d", "typographic quote"),
        ("request_memory = 2GB # plenty", "starts a comment only"),
        ("queue 3 # three", "starts a comment only"),
        ("executable = /\ntransfer_executable = false", "is a folder"),
        ("queue 1000001", "MAX_JOBS_PER_SUBMISSION"),
        ("queue 10000000000", "the limit is 1,000,000"),
    ],
)
def test_a_line_that_cannot_work_is_refused(desk, line, says):
    with pytest.raises(FileError) as error:
        desk.job(line)
    assert str(error.value).startswith("a.sub:2: ") and says in str(error.value)


@pytest.mark.parametrize(
    "lines",
    [
        "request_memory = 8MB\nrequest_disk = 1024",
        "request_memory = 32",
        "leave_in_queue = Keep\non_exit_hold = Keep =?= false",
        "RequestMemory = 512.0\nrequirements =\n+projectname =",
        'MY.Bytes = 2000000000\nRequestMemory = floor(MY.Bytes / 1048576)\nMY.JobId = "$(ProcId)"',
        "request_memory = ifThenElse(MemoryUsage =!= undefined, MemoryUsage * 2, 100)",
        "request_cpus = TotalSlotCpus\nrequest_disk = RequestMemory * 1024",
        "on_exit_hold = ExitBySignal || time() - JobCurrentStartDate < 60",
        "requirements = HasOurLicence && Rack == 4\nrank = KFlops + OurSpeed",
        "+Where = TARGET.Rack\n+Spare = Optional ?: 1\n+Nested = [a = 1; b = a]",
        '+Note = "see # 4, \u201cquoted\u201d"',
        "arguments = \"-c 'echo $HOME/x # y'\"",
        "arguments = --colour #ff0000 --issue #12",
        "output = Pat\u2019s run \u2013 final.txt\ndescription = the \u201cbig\u201d one",
    ],
)
def test_a_sound_line_gets_no_warning(desk, lines):
    desk.job(lines)
    assert desk.warnings == []


def test_a_program_is_for_no_other_cpu_if_the_requirements_name_none():
    assert why_it_cannot_start(elf(62), "TARGET.Arch =!= undefined") is None


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"echo hello\n", "no #! line"),
        (b"\n#!/bin/sh\n", "no #! line"),
        (b"", "is empty"),
        (b"\xef\xbb\xbf#!/bin/sh\n", "byte order mark"),
        (elf(183), "another CPU, 64-bit ARM"),
        (b"MZ\x90\0", "Windows"),
        (b"\xcf\xfa\xed\xfe\0", "macOS"),
    ],
)
def test_a_program_that_cannot_start_gets_a_warning(desk, content, says):
    desk.config = "ARCH = X86_64"
    desk.write("job.sh", content)
    desk.jobs("queue 2")
    [warning] = desk.warnings
    assert warning.startswith("a.sub:1: ") and says in warning


def test_a_binary_for_the_cpu_that_the_job_asks_for_gets_no_warning(desk):
    desk.config = "ARCH = X86_64"
    desk.write("job.sh", elf(62))
    desk.job("")
    desk.write("job.sh", elf(183))
    desk.job('requirements = Arch == "aarch64"')
    assert desk.warnings == []


def test_only_a_few_distinct_shapes_are_kept_for_the_pool_to_judge(desk):
    shapes = []
    desk.jobs("request_memory = $(m)GB\narguments = $(Step)\nqueue 5 m in 1 2 1", shapes=shapes)
    assert [shape.job["RequestMemory"] for shape in shapes] == [1024, 2048]
    desk.jobs("request_memory = 1$(Process)GB\nqueue 100", shapes=shapes)
    assert len(shapes) == 8


def test_an_owner_that_is_left_to_the_schedd_is_not_in_doubt(desk):
    desk.jobs("+Owner = undefined\nqueue")
    assert desk.warnings == []


@pytest.mark.parametrize(("transfer", "warnings"), [("IF_NEEDED", 1), ("NO", 1), ("YES", 0)])
def test_a_program_that_may_run_in_place_must_be_executable(desk, transfer, warnings):
    (desk.folder / "job.sh").chmod(0o644)
    desk.job(f"should_transfer_files = {transfer}")
    assert ["chmod +x" in warning for warning in desk.warnings] == [True] * warnings
