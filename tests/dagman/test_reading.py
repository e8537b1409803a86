"""What DAG files mean, and how their mistakes are told."""

import pytest
from dag_desk import plan_of

from condorfiles.config import config_from_text
from condorfiles.errors import FileError
from dagman import launch
from dagman.graph import When
from dagman.options import Options, from_arguments, to_arguments


def parents(dag):
    return {name: [each.name for each in node.parents] for name, node in dag.nodes.items()}


def checked(folder, text, **options):
    warnings = []
    launch.check(plan_of(folder, text, **options), config_from_text(""), warnings.append)
    return warnings


def test_keywords_take_any_case_and_may_come_before_their_nodes(tmp_path):
    text = "Parent a Child \\\n b\r\n# note\nRetry b 2 unless-exit 7\n"
    text += "Job a x.sub\nJOB b x.sub dir d noop"
    dag = plan_of(tmp_path, "\ufeff" + text).dag
    b = dag.nodes["b"]
    assert parents(dag) == {"a": [], "b": ["a"]}
    assert (b.retries, b.unless_exit, b.folder, b.is_noop) == (2, 7, f"{tmp_path}/d", True)


def test_all_nodes_spares_the_final_node_and_a_later_line_wins(tmp_path):
    text = "JOB a x\nJOB b x\nFINAL f x\nRETRY b 1\nRETRY ALL_NODES 3\nRETRY a 5"
    assert [node.retries for node in plan_of(tmp_path, text).dag.nodes.values()] == [5, 3, 0]


def test_vars_keep_their_spaces_and_undo_two_escapes(tmp_path):
    text = r"""
        JOB a x
        VARS a one="a  b" two = "say \"hi\" \\ \n" +Tag="1"
        VARS a APPEND append="c:\\"
    """
    variables = plan_of(tmp_path, text).dag.nodes["a"].variables
    assert [(each.line.text, each.is_appended) for each in variables] == [
        ("one = a  b", None),
        (r'two = say "hi" \ \n', None),
        ("+Tag = 1", None),
        ("append = c:\\$(_nothing:)", True),
    ]


def test_descriptions_stand_inline_or_under_a_name(tmp_path):
    text = """
        JOB a {
          executable = one
        } DIR there
        JOB b shared
        JOB c @=end
          executable = three
        @end
        SUBMIT-DESCRIPTION shared {
          executable = two
        }
    """
    nodes = plan_of(tmp_path, text).dag.nodes.values()
    assert [(node.inline.text.strip(), node.inline.start.line) for node in nodes] == [
        ("executable = one", 2),
        ("executable = two", 9),
        ("executable = three", 6),
    ]
    assert next(iter(nodes)).folder == f"{tmp_path}/there"


def test_a_splice_has_its_own_names_folder_and_categories(tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "d/s.dag").write_text(
        "JOB i x\nJOB j x\nJOB k x\nPARENT i CHILD j\nCATEGORY i own\nCATEGORY j +all\n"
        "MAXJOBS own 1\nMAXJOBS +all 1\nRETRY ALL_NODES 2\nDOT unwanted"
    )
    (tmp_path / "more").write_text("JOB z x\nPARENT s CHILD z")
    text = "MAXJOBS +all 4\nJOB a x\nSPLICE s s.dag DIR d\nPARENT a CHILD s\nINCLUDE more"
    dag = plan_of(tmp_path, text).dag
    assert parents(dag) == {
        "a": [],
        "s+i": ["a"],
        "s+j": ["s+i"],
        "s+k": ["a"],
        "z": ["s+j", "s+k"],
    }
    assert dag.category_limits == {"s+own": 1, "+all": 4}
    assert [node.retries for node in dag.nodes.values()] == [0, 2, 2, 2, 0]
    assert (dag.nodes["s+k"].folder, dag.dot_file) == (f"{tmp_path}/d", None)


def test_several_files_get_numbered_names_and_may_keep_their_folders(tmp_path):
    (tmp_path / "d").mkdir()
    for name in ("one.dag", "d/two.dag"):
        (tmp_path / name).write_text("JOB a x")
    options = Options(use_dag_dir=True)
    plan = launch.load(
        ["one.dag", "d/two.dag"], str(tmp_path), options, config_from_text(""), print
    )
    folders = {name: node.folder for name, node in plan.dag.nodes.items()}
    assert folders == {"0.a": str(tmp_path), "1.a": f"{tmp_path}/d"}
    assert plan.paths.rescue(1).endswith("/one.dag_multi.rescue001")


def test_a_wide_link_costs_the_sum_of_its_sides(tmp_path):
    sides = [[f"{side}{n}" for n in range(3000)] for side in "pc"]
    jobs = "".join(f"JOB {name} x\n" for side in sides for name in side)
    dag = plan_of(tmp_path, f"{jobs}PARENT {' '.join(sides[0])} CHILD {' '.join(sides[1])}").dag
    assert sum(len(node.inward) + len(node.outward) for node in dag.nodes.values()) == 6000


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("PARENT alpha CHILD betta", "there is no node 'betta'. Did you mean 'beta'?"),
        ("PARENT alpha beta", "it names no child"),
        ("PARENT beta CHILD alpha", "closes a cycle: alpha -> beta -> alpha"),
        ("PARENT beta CHILD beta", "closes a cycle: beta -> beta"),
        ("JOB beta y", "also the name of the node at w.dag:2"),
        ("JOB child y", "is a keyword"),
        ("JOB c", "the file is missing. Write: JOB NAME FILE"),
        ("JOB c x # why", "a comment needs a line of its own"),
        ('JOB c "my x', "must stand between two quotes"),
        ("JOB c {", "never ends"),
        ("JBO c x", "not a DAG statement"),
        ("RETRI alpha 1", "Did you mean 'RETRY'?"),
        ("RETRY alpha many", "must be a whole number, not 'many'"),
        ("RETRY alpha -1", "must be from 0"),
        ("VARS alpha a=1", "'a=1' does not set a variable"),
        ("VARS alpha a=\u201c1\u201d", "curly"),
        ('VARS alpha queue="1"', "can't be named 'queue'"),
        ("SCRIPT BEFORE alpha x", "'BEFORE' is not PRE or POST or HOLD"),
        ("PRE_SKIP alpha 0", "must be from 1"),
        ("SUBDAG s s.dag", "'s' is not EXTERNAL"),
        ("INCLUDE w.dag", "would contain itself"),
        ("SPLICE s w.dag", "would contain itself"),
        ("INCLUDE gone", "can't read gone: No such file"),
        ("CONFIG gone", "there is no file"),
        ("SERVICE s x", "does not support SERVICE"),
        ("executable = x", "give it to condor_submit"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, line, message):
    with pytest.raises(FileError) as raised:
        plan_of(tmp_path, f"JOB alpha x\nJOB beta x\nPARENT alpha CHILD beta\n{line}\n")
    assert str(raised.value).startswith("w.dag:4: ")
    assert message in str(raised.value)


def test_a_long_cycle_is_found_without_recursion_and_told_briefly(tmp_path):
    text = "".join(f"JOB n{n} x\nPARENT n{n} CHILD n{(n + 1) % 5000}\n" for n in range(5000))
    with pytest.raises(FileError, match=r"w.dag:10000: .* n0 -> n1 .* \.\.\. -> .* n4999 -> n0\."):
        plan_of(tmp_path, text)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("JOB b gone.sub\nPARENT a CHILD b", "there is no submit file"),
        ("JOB b x DIR gone", "there is no folder"),
        ("SUBDAG EXTERNAL b gone.dag", "there is no DAG file"),
        ("SCRIPT PRE a ./gone", "there is no program"),
        ("SCRIPT POST a x", "is not executable"),
    ],
)
def test_a_missing_file_is_an_error_unless_it_is_allowed(tmp_path, line, message):
    (tmp_path / "x").touch()
    with pytest.raises(FileError, match=f"w.dag:2: .*{message}.*-allow_missing_files"):
        checked(tmp_path, f"JOB a x\n{line}")
    [warning] = checked(tmp_path, f"JOB a x\n{line}", allow_missing_files=True)
    assert message in warning
    allowed = "DAGMAN_ALLOW_MISSING_FILES = true"
    assert checked(tmp_path, f"JOB a x\n{line}", settings=allowed) == [warning]


@pytest.mark.parametrize(
    ("lines", "warnings"),
    [
        ("JOB b made\nSCRIPT PRE b true", 1),
        ("JOB b made\nSCRIPT POST a true\nPARENT a CHILD b", 1),
        ("SUBDAG EXTERNAL b made\nPARENT a CHILD b", 1),
        ("JOB b gone NOOP\nJOB c gone DONE", 0),
    ],
)
def test_a_file_that_may_yet_be_made_or_is_not_needed_may_be_missing(tmp_path, lines, warnings):
    (tmp_path / "x").touch()
    assert len(checked(tmp_path, f"JOB a x\n{lines}")) == warnings


def test_a_sub_dag_is_checked_too(tmp_path):
    (tmp_path / "in.dag").write_text("\nJOB a gone")
    with pytest.raises(FileError, match=r"in\.dag:2: there is no submit file"):
        checked(tmp_path, "SUBDAG EXTERNAL s in.dag")
    (tmp_path / "in.dag").write_text("SUBDAG EXTERNAL back w.dag")
    with pytest.raises(FileError, match=r"in\.dag:1: w.dag would run itself"):
        checked(tmp_path, "SUBDAG EXTERNAL s in.dag")


def test_a_flag_beats_the_dags_config_which_beats_the_pools(tmp_path):
    (tmp_path / "own").write_text(
        "DAGMAN_MAX_JOBS_IDLE = 2\nDAGMAN_MAX_PRE_SCRIPTS = 2\nDAGMAN_SUBMIT_DELAY = 1"
    )
    pool = "DAGMAN_MAX_JOBS_IDLE = 1\nDAGMAN_MAX_JOBS_SUBMITTED = 1"
    warnings = []
    text = "JOB a x\nCONFIG own\nJOBSTATE_LOG s"
    settings = plan_of(tmp_path, text, pool, warnings, max_pre=3).settings
    assert (settings.max_jobs, settings.max_idle, settings.max_scripts[When.PRE]) == (1, 2, 3)
    assert [each.rpartition("/")[2] for each in warnings] == [
        "w.dag:3: Kuntur does not act on JOBSTATE_LOG.",
        "own:3: Kuntur does not act on DAGMAN_SUBMIT_DELAY.",
    ]


def test_options_reach_the_manager_in_words_that_later_releases_read():
    options = Options(max_jobs=0, auto_rescue=False, priority=-2, config_file="a=b", force=True)
    words = ["--max_jobs=0", "--auto_rescue=0", "--priority=-2", "--config_file=a=b", "--force=1"]
    assert to_arguments(options, ["--"]) == [*words, "--", "--"]
    assert from_arguments([*words, "--", "--"]) == (options, ["--"])


def test_a_path_in_quotes_may_have_spaces(tmp_path):
    (tmp_path / "more lines").write_text('SCRIPT PRE a "my pre" "one two"')
    text = 'JOB a "my  x.sub" DIR "Run 1 " NOOP\nINCLUDE "more lines"'
    a = plan_of(tmp_path, text).dag.nodes["a"]
    assert (a.file, a.folder, a.is_noop) == ("my  x.sub", f"{tmp_path}/Run 1 ", True)
    assert a.scripts[When.PRE].words == ["my pre", '"one', 'two"']


@pytest.mark.parametrize("stale", ["", "INCLUDE made", "JOB half"])
def test_a_sub_dag_that_a_parent_may_rewrite_only_gets_a_warning(tmp_path, stale):
    (tmp_path / "x").touch()
    (tmp_path / "in.dag").write_text(stale)
    [warning] = checked(tmp_path, "JOB a x\nSUBDAG EXTERNAL s in.dag\nPARENT a CHILD s")
    assert warning.startswith("in.dag:")


def test_a_sub_dags_finished_nodes_need_no_files(tmp_path):
    (tmp_path / "in.dag").write_text("JOB a gone")
    (tmp_path / "in.dag.rescue001").write_text("DONE a")
    assert checked(tmp_path, "SUBDAG EXTERNAL s in.dag") == []


def test_a_line_that_would_do_nothing_says_so(tmp_path):
    (tmp_path / "s.dag").write_text("JOB i x\nENV SET A=1")
    text, warnings = "JOB a x\nCATEGORY a large\nMAXJOBS larg 1\nSPLICE s s.dag", []
    plan_of(tmp_path, text, warnings=warnings)
    assert warnings == [
        "s.dag:2: ENV has no effect in a splice.",
        "w.dag:3: no node has the CATEGORY 'larg'. Did you mean 'large'?",
    ]
    with pytest.raises(FileError, match=r"w\.dag:2: .*nothing to abort"):
        plan_of(tmp_path, "FINAL f x\nABORT-DAG-ON f 1")
