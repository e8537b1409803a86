"""condor_submit_dag: checks a workflow, and queues the job that manages it."""

import os

from condorfiles.submit import Description
from condorfiles.text import read_text
from daemoncore.clients.session import Session
from dagman import launch
from dagman.options import Options
from kuntur.api import submission
from kuntur.cli.entry import command, warn
from kuntur.cli.flags import VERSION, CommandLine, Flag, Usage, lacking
from kuntur.cli.settings import command_config

USAGE = Usage(
    "condor_submit_dag",
    "[OPTIONS] FILE.dag...",
    "Check the workflow, and queue a job that submits each node when its parents have succeeded.\n"
    "After a failure, submit it again: the nodes that succeeded are skipped.",
    [
        Flag("f|orce", "Run all nodes again, and set the rescue files aside"),
        Flag("maxj|obs", "Keep at most this many nodes in the queue", ("N",)),
        Flag("maxi|dle", "Submit no more while this many jobs are idle", ("N",)),
        Flag("maxpr|e", "Run at most this many PRE scripts at once", ("N",)),
        Flag("maxpo|st", "The same for POST scripts", ("N",)),
        Flag("maxh|old", "The same for HOLD scripts", ("N",)),
        Flag("bat|ch-name", "The name under which condor_q groups the jobs", ("NAME",)),
        Flag("pri|ority", "Add this to each node's priority", ("N",)),
        Flag("no_s|ubmit", "Only check, and write FILE.dag.condor.sub for condor_submit"),
        Flag("allow_m|issing_files", "Only warn of files that an earlier node will make"),
        Flag("conf|ig", "Take DAGMAN_* knobs from this file", ("FILE",)),
        Flag("autor|escue", "With 0, don't go on from the newest rescue file", ("0|1",)),
        Flag("dorescue|from", "Go on from this rescue file", ("N",)),
        Flag("dorecov|ery", "Go on with a run that was cut off, as happens anyway"),
        Flag("alwaysrun|post", "Run a POST script even if the PRE script fails"),
        Flag("dontalwaysrun|post", "Don't, whatever the config says"),
        Flag("usedag|dir", "Start each DAG's paths at its own folder"),
        Flag("outfile|_dir", "Write FILE.dag.dagman.out in this folder", ("FOLDER",)),
        Flag("import|_env", "Give all your variables to scripts and submit files"),
        Flag("include_e|nv", "Give them these variables too", ("NAME,...",)),
        Flag("insert_e|nv", "Set these variables for them", ("NAME=VALUE;...",)),
        Flag("ap|pend", "Add this line to the manager job's description", ("LINE",)),
        Flag("insert|_sub_file", "Add this file's lines to it", ("FILE",)),
        Flag("updat|e_submit", "Overwrite FILE.dag.condor.sub"),
        Flag("no_rec|urse", "Describe each sub-DAG when its turn comes, as happens anyway"),
        Flag("suppress_n|otification", "Send no mail. Kuntur sends none anyway"),
        Flag("not|ification", "Only 'never': Kuntur sends no mail", ("WHEN",)),
        Flag("allowver|sionmismatch", "Let another release run the manager job, as any may"),
        Flag("verb|ose", "Also print the manager job's description"),
        VERSION,
        lacking("dagman", "another manager program"),
        lacking("de|bug", "levels of detail in FILE.dag.dagman.out"),
        lacking("do_rec|urse", "describing sub-DAGs ahead; those that exist are checked anyway"),
        lacking("dont_suppress_n|otification", "mail"),
        lacking("dumpr|escue", "a copy of the parsed DAG"),
        lacking("load_s|ave", "save points"),
        lacking("r|emote", "a DAG at another schedd; log in to its machine"),
        lacking("schedd-a|ddress-file", "another schedd; set CONDOR_CONFIG"),
        lacking("schedd-d|aemon-ad-file", "another schedd; set CONDOR_CONFIG"),
        lacking("submitm|ethod", "nodes are always submitted directly"),
        lacking("valg|rind", "debugging the manager"),
    ],
    "condor_submit_dag -maxjobs 50 analysis.dag",
    any_case=True,
)


@command
def main(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if not line.words:
        raise USAGE.error("name a DAG file.")
    if (line.value("notification") or "never").lower() != "never":
        warn("Kuntur sends no mail, so -notification has no effect.")
    config = command_config("SUBMIT")
    plan = launch.load(line.words, os.getcwd(), _options(line), config, warn)
    launch.check(plan, config, warn)
    session = None if line.has("no_submit") else Session(config)
    if session:
        launch.check_not_queued(plan, session.schedd())
    text = launch.prepare(plan, config)
    description = os.path.relpath(plan.paths.description)
    if line.has("verbose"):
        print(text)
    if rescue := plan.rescue_file():
        print(f"Running rescue DAG {int(rescue[-3:])}: the nodes that are DONE in it are skipped.")
    if session is None:
        print(f"Wrote {description}. To run the DAG: condor_submit {description}")
        return 0
    context = submission.own_context(config, warn)
    try:
        schedd = session.schedd()
        clusters = Description.from_file(description).clusters(context, schedd.new_cluster)
        [cluster] = submission.enqueue(clusters, schedd, warn).counts
    except Exception:
        os.unlink(description)  # Or the next attempt would need -force.
        raise
    print(f"Submitting job(s).\n1 job(s) submitted to cluster {cluster}.")
    print(f"Follow it with 'condor_q -dag', or in {os.path.relpath(plan.story)}.")
    return 0


def _options(line: CommandLine) -> Options:
    posts = [use.name == "alwaysrunpost" for use in line.uses if use.name.endswith("runpost")]
    rescues = line.integer("autorescue")
    inserted = [read_text(path) for path in line.values("insert_sub_file")]
    return Options(
        max_jobs=line.integer("maxjobs"),
        max_idle=line.integer("maxidle"),
        max_pre=line.integer("maxpre"),
        max_post=line.integer("maxpost"),
        max_hold=line.integer("maxhold"),
        always_run_post=posts[-1] if posts else None,
        auto_rescue=None if rescues is None else bool(rescues),
        rescue_from=line.integer("dorescuefrom") or None,
        priority=line.integer("priority", -(2**31)) or 0,
        config_file=line.value("config") or "",
        use_dag_dir=line.has("usedagdir"),
        allow_missing_files=line.has("allow_missing_files"),
        force=line.has("force"),
        update_submit=line.has("update_submit") or line.has("dorecovery"),
        batch_name=line.value("batch-name") or "",
        outfile_dir=line.value("outfile_dir") or "",
        import_env=line.has("import_env"),
        include_env=line.values("include_env"),
        insert_env=line.values("insert_env"),
        append=[*inserted, *line.values("append")],
    )
