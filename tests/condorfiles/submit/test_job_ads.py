"""Expected values are those of HTCondor 23.9.6, unless a test says that it differs."""

import pytest

from classad import ExprTree, Value
from classad.stored import unparse
from condorfiles.arguments import job_arguments, job_environment
from condorfiles.submit.command import Kind, Support
from condorfiles.submit.table import COMMANDS, SECTIONS, SPELLINGS

PLATFORM = '(TARGET.Arch == "X86_64") && (TARGET.OpSys == "LINUX")'
SIZES = "(TARGET.Disk >= RequestDisk) && (TARGET.Memory >= RequestMemory)"
SHARED = "(TARGET.FileSystemDomain == MY.FileSystemDomain)"
FILES = f"({SHARED} || (TARGET.HasFileTransfer))"


@pytest.mark.parametrize(
    ("commands", "clauses"),
    [
        ("", [PLATFORM, SIZES, FILES]),
        ("should_transfer_files = NO", [PLATFORM, SIZES, SHARED]),
        ("should_transfer_files = true", [PLATFORM, SIZES, "(TARGET.HasFileTransfer)"]),
        ("request_cpus = 2", [PLATFORM, SIZES, "(TARGET.Cpus >= RequestCpus)", FILES]),
        ("request_cpus = 2\n+RequestCpus = 1", [PLATFORM, SIZES, FILES]),
        ("request_cpus = 2\nrequirements = Cpus>1", ["(Cpus > 1)", PLATFORM, SIZES, FILES]),
        ("request_memory = 0\nrequest_disk = 0\nrequest_gpus = 0", [PLATFORM, FILES]),
        (
            "request_memory = undefined\nrequest_disk = undefined",
            [PLATFORM, "(TARGET.Disk >= DiskUsage)", FILES],
        ),
        ("+RequestFoo = 2", [PLATFORM, SIZES, "(TARGET.Foo >= RequestFoo)", FILES]),
        ('request_bar = "x"', [PLATFORM, SIZES, "regexp(Requestbar,TARGET.bar)", FILES]),
        (
            'requirements = Arch == "a" || OpSysAndVer == "b"',
            ['(Arch == "a" || OpSysAndVer == "b")', SIZES, FILES],
        ),
        ("requirements = HasFileTransfer", ["(HasFileTransfer)", PLATFORM, SIZES]),
        ("+Requirements = Foo", ["Foo"]),
        ("universe = local", [PLATFORM, SIZES]),
    ],
)
def test_requirements_get_a_clause_for_each_need_that_the_user_left_unsaid(desk, commands, clauses):
    desk.config = "ARCH = X86_64"
    assert str(desk.job(commands, dry_run=True)["Requirements"]) == " && ".join(clauses)


@pytest.mark.parametrize(
    ("commands", "attribute", "expected"),
    [
        ("", "RequestDisk", "DiskUsage"),
        ("", "JobLeaseDuration", "2400"),
        ("", "TransferOut", "false"),
        ("request_memory = 2GiB", "RequestMemory", "2048"),
        ("request_memory = 512.0", "RequestMemory", "512"),
        ("request_disk = .5M", "RequestDisk", "512"),
        ("priority = 1 + 1", "JobPrio", "2"),
        ("kill_sig = 2", "KillSig", '"SIGINT"'),
        ("job_lease_duration = 5", "JobLeaseDuration", "20"),
        ('batch_name = "a b"', "JobBatchName", '"a b"'),
        ("accounting_group = g", "AccountingGroup", '"g.pat"'),
        ("accounting_group_user = u", "AccountingGroup", '"u"'),
        ("when_to_transfer_output = on_exit_or_evict", "ShouldTransferFiles", '"YES"'),
        ("transfer_executable = false", "Cmd", '"job.sh"'),
        ("success_exit_code = 3", "JobMaxRetries", "2"),
        (
            "retry_until = a ? b : c\non_exit_remove = d",
            "OnExitRemove",
            "NumJobCompletions > JobMaxRetries || ExitCode =?= 0 || (a ? b : c) || d",
        ),
        (r'+Pattern = "\d\"x"', "Pattern", r'"\d\"x"'),
        ("args = 1\narguments = $(args) 2", "Args", '"1 2"'),
        ("step = 7\narguments = $(Step) $(JobId)", "Args", '"7 1.0"'),
    ],
)
def test_a_command_sets_its_attribute(desk, commands, attribute, expected):
    assert unparse(desk.job(commands)[attribute], old=True) == expected


def test_expressions_that_skip_the_parser_are_as_it_would_print_them(desk):
    desk.config = "APPEND_RANK = Mips\nAPPEND_REQUIREMENTS = A||B"
    job = desk.job("max_retries = 1\nretry_until = -1\nrequest_gpus = 1\ngpus_minimum_memory = 1G")
    texts = [str(value) for value in job.values() if isinstance(value, ExprTree)]
    assert len(texts) == 6
    assert [str(ExprTree(text)) for text in texts] == texts


def test_sizes_count_the_executable_and_the_inputs(desk):
    desk.write("small", b"x")
    desk.write("big/deep/data", b"x" * 2**21)
    jobs = desk.jobs("transfer_input_files = $(f)\nqueue f in (small big small)")
    sizes = [(job["ImageSize"], job["DiskUsage"], job["TransferInputSizeMB"]) for job in jobs]
    assert sizes == [(1, 2, 0), (1, 2049, 2), (1, 2, 0)]


def test_a_size_that_the_user_gives_lasts_while_it_is_set(desk):
    jobs = desk.jobs("image_size = 5M\nqueue\nimage_size =\nqueue")
    assert [job["ImageSize"] for job in jobs] == [5120, 1]


def test_a_job_holds_only_what_differs_from_its_cluster(desk):
    [cluster] = desk.clusters(
        "output = o.$(Process)\n+Half = $INT(half)\nhalf = $(Step)/2\nqueue 3"
    )
    assert "ProcId" not in cluster.ad
    assert [dict(own) for own in cluster.procs] == [
        {"ProcId": 0},
        {"ProcId": 1, "Out": "o.1"},
        {"ProcId": 2, "Out": "o.2", "Half": 1},
    ]


def test_a_later_job_does_not_inherit_what_it_lacks(desk):
    jobs = desk.jobs('hold = $(h)\narguments = $(a)\nqueue h, a from (\ntrue, "x y"\nfalse, z\n)')
    assert [job["JobStatus"] for job in jobs] == [5, 1]
    assert jobs[1]["HoldReasonCode"] is Value.Undefined
    assert [job_arguments(job) for job in jobs] == [["x", "y"], ["z"]]


def test_an_attribute_wins_over_a_command_whichever_of_them_varies(desk):
    text = (
        "priority = $(Process)\n+jobprio = 9\nrequest_cpus = 4\n+RequestCpus = $(Process)\nqueue 2"
    )
    assert [(job["JobPrio"], job["RequestCpus"]) for job in desk.jobs(text)] == [(9, 0), (9, 1)]


@pytest.mark.parametrize(
    "commands",
    [
        "request_cpus = $(a)\nrequirements = Memory > $(a)",
        "transfer_input_files = $(b)\nshould_transfer_files = yes",
        "output = $(b)\nerror = $(b:none)\nlog = $(a).log",
        "max_retries = $(a)\non_exit_remove = X",
        "environment = A=$(a);B={$(b)}\ngetenv = true",
        "name = $(b)\naccounting_group = $(name)\nrank = $(a)",
        "a1 = x\na2 = y\narguments = $(a$(a):z)",
    ],
)
def test_filling_in_what_varies_gives_the_same_jobs_as_starting_afresh(desk, commands):
    def settled(job):
        ids = ("ClusterId", "ProcId", "QDate", "EnteredCurrentStatus")
        return {n: unparse(v) for n, v in job.items() if v is not Value.Undefined and n not in ids}

    desk.environ = {"HOME": "/home/pat"}
    rows = [("1", "job.sh"), ("2", ""), ("0", "$(executable)"), ("1", "job.sh")]
    listed = "".join(f"{a},{b}\n" for a, b in rows)
    alone = [settled(desk.job(f"{commands}\na = {a}\nb = {b}")) for a, b in rows]
    assert list(map(settled, desk.jobs(f"{commands}\nqueue a, b from (\n{listed})"))) == alone


def test_a_value_that_all_jobs_share_is_read_once(desk):
    class CountingEnviron(dict):
        reads = 0

        def get(self, name, default=None):
            self.reads += 1
            return super().get(name, default)

    desk.environ = CountingEnviron(MEMORY="100")
    jobs = desk.jobs("request_memory = $ENV(MEMORY)\nrequest_cpus = $(Process)\nqueue 50")
    assert (jobs[-1]["RequestMemory"], jobs[-1]["RequestCpus"]) == (100, 49)
    assert desk.environ.reads == 1


def test_random_values_are_drawn_for_each_job(desk):
    jobs = desk.jobs("+Seed = $RANDOM_INTEGER(0, 1000000000)\nqueue 20")
    assert len({job["Seed"] for job in jobs}) > 1


def test_getenv_leaves_out_values_of_several_lines(desk):
    desk.environ = {"PLAIN": "it's", "FUNCTION": "() {\n}", "SECRET": "1"}
    assert job_environment(desk.job("getenv = !secret")) == {"PLAIN": "it's"}


def test_no_two_commands_answer_to_one_name():
    rows = [command for section in SECTIONS.values() for command in section]
    for command in rows:
        for name in filter(None, (command.name, command.attribute, *command.aliases)):
            assert SPELLINGS[name.lower()] is command


SAMPLES = {Kind.FLAG: "true", Kind.SIGNAL: "HUP", Kind.TEXT: "x", Kind.PATH: "x", Kind.LIST: "x"}
OWN_SAMPLES = {
    "grid_resource": "batch slurm",
    "output_destination": "file:///x",
    "transfer_plugins": "box = x",
    "aws_endpoint_url": "https://x",
    "aws_access_key_id_file": __file__,
    "aws_secret_access_key_file": __file__,
}
COMPANIONS = {
    "grid_resource": "universe = grid",
    **dict.fromkeys(
        ["batch_queue", "batch_project", "batch_runtime", "batch_extra_submit_args"],
        "universe = grid\ngrid_resource = batch slurm",
    ),
    "aws_access_key_id_file": f"aws_secret_access_key_file = {__file__}",
    "aws_secret_access_key_file": f"aws_access_key_id_file = {__file__}",
}


@pytest.mark.parametrize("name", [name for name, row in COMMANDS.items() if row.attribute])
def test_each_plain_command_sets_its_attribute_and_says_if_it_does_nothing(desk, name):
    command = COMMANDS[name]
    sample = "false" if True in command.harmless else SAMPLES.get(command.kind, "70")
    sample = "7" if name.startswith("cron_") else OWN_SAMPLES.get(name, sample)
    job = desk.job(f"{name} = {sample}\n{COMPANIONS.get(name, '')}", dry_run=True)
    assert unparse(job[command.attribute]).strip('"').removeprefix("SIG") == sample
    assert [name in warning for warning in desk.warnings] == (
        [] if command.support is Support.WORKS else [True]
    )
