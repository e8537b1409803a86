"""`kuntur pilots`: adds, lists and removes the sites that supply workers."""

import os
import pwd
import re
import secrets
import shlex
import shutil
import time
from pathlib import Path

from condorfiles.config import load_config
from condorfiles.config.loading import root_file
from condorfiles.errors import FileError
from daemoncore.folder import PoolFolder
from daemoncore.network import is_loopback, listening_host
from daemoncore.pilots.sites import EVERYBODY, KINDS, NAME, Site, read_sites, serves_others
from kuntur.cli.credentials import DIR
from kuntur.cli.durations import seconds_of
from kuntur.cli.entry import CommandError, warn
from kuntur.cli.flags import CommandLine, Flag, Usage
from kuntur.cli.pool_folder import LISTEN, chosen_folder, explain_how_to_reach
from kuntur.cli.settings import command_config
from kuntur.cli.verbs import Verb, Verbs
from kuntur.pilot import hosting, listing
from kuntur.pilot.entries import with_site, without_site
from master import launch
from master.settings import Settings

# Each sets the knob PILOT_<SITE>_ and its name.
_SITE_FLAGS = (
    Flag("max-nodes", "Grow to so many nodes for idle jobs. By default 4, or all hosts", ("N",)),
    Flag("nodes", "Ask for so many nodes now, in one block", ("N",)),
    Flag("keep", "Keep those until their time is up, also while they are idle"),
    Flag("time", "How long a block lasts. By default, 1h", ("TIME",), aliases=("for",)),
    Flag("idle-time", "Free a block after so long without a job. By default, 5m", ("TIME",)),
    Flag("drain-time", "Evict jobs so long before a block's end", ("TIME",)),
    Flag("cpus", "Cores of a node. By default, what the site gives", ("N",)),
    Flag("memory", "Memory of a node, as in 4000M or 16G", ("SIZE",)),
    Flag("gpus", "GPUs of a node", ("N",)),
    Flag("max-blocks", "Most blocks at once. By default, 20", ("N",)),
    Flag("min-block-nodes", "Nodes in the smallest block", ("N",)),
    Flag("max-block-nodes", "Nodes in the largest block", ("N",)),
    Flag("queue", "Slurm's partition", ("NAME",), aliases=("partition",)),
    Flag("project", "The account that the site charges", ("NAME",)),
    Flag("options", "More arguments for the site's submit command", ("WORDS",)),
    Flag("hosts", "For ssh: the hosts, with commas", ("HOSTS",)),
    Flag("ssh-options", "For ssh: more arguments", ("WORDS",)),
    Flag("bin", "The folder of the site's commands", ("DIR",)),
    Flag("wrapper", "Words before each of them, as in 'env CONDOR_CONFIG=FILE'", ("WORDS",)),
    Flag("folder", "For batch scripts. Slurm's nodes must see it", ("DIR",)),
    Flag("python", "A Python at the site that has Kuntur. By default, this one", ("PATH",)),
    Flag("setup", "A shell line to run first, as in 'module load python'", ("LINE",)),
    Flag("scratch", "A folder on each node's own disk. By default, its temporary one", ("DIR",)),
    Flag("shared-files", "The nodes see this machine's files, so jobs need no transfer"),
    Flag("users", "Whose jobs the workers take, or *. By default, yours", ("NAMES",)),
    Flag("start", "Which of those jobs they take", ("EXPR",)),
    Flag("settings", "A config file for the workers", ("FILE",)),
)
ADD = Usage(
    "kuntur pilots add",
    f"{'|'.join(KINDS)} [OPTIONS]",
    "Lets the pool get workers from a site while jobs wait, or with --nodes at once. A personal\n"
    "pool is restarted as one that workers can join. A site of the same name is replaced.",
    [Flag("name", "The site's name. By default, its kind", ("NAME",)), *_SITE_FLAGS, LISTEN, DIR],
    "kuntur pilots add slurm --queue short --cpus 16 --memory 60G --max-nodes 20 --time 4h",
    dashes="--",
)
LIST = Usage(
    "kuntur pilots list",
    "",
    "Shows the sites, their errors, and each block's state, nodes, use and time left.",
    [DIR],
    "kuntur pilots list",
    dashes="--",
)
REMOVE = Usage(
    "kuntur pilots remove",
    "SITE",
    "Removes a site, and cancels its blocks. Their jobs go back to the queue.",
    [DIR],
    "kuntur pilots remove slurm",
    dashes="--",
)
_COMMANDS = {"slurm": "sbatch", "ssh": "ssh"}
_MIB = {"": 1, "M": 1, "G": 2**10, "T": 2**20}
_REMOVAL_SECONDS = 90


def run(arguments: list[str]) -> int:
    return USAGE.run(arguments)


def _add(line: CommandLine) -> None:
    if (kind := next(iter(line.words), "")) not in KINDS:
        raise ADD.error(f"say which kind of site it is: {', '.join(KINDS)}.")
    if not re.fullmatch(NAME, name := (line.value("name") or kind).lower()):
        raise ADD.error("--name takes up to 16 letters and digits, a letter first.")
    values, folder = _values(line, kind), _folder(line)
    hosting.check_may_manage(folder)
    is_new = not _has_site(folder, name)
    try:
        news = hosting.add_site(
            folder,
            lambda text: with_site(text, name, values),
            line.value("listen"),
            is_local=kind == "local",
        )
    except FileError as error:
        raise _in_flags(error, name) from None
    config = hosting.config_of(folder)
    if not (sites := [site for site in read_sites(config) if site.name == name]):
        raise CommandError(f"{config.place('PILOT_SITES')} sets PILOT_SITES, and must list {name}.")
    print(
        *news, f"{'Added' if is_new else 'Replaced'} the site {name}. {_plan(sites[0])}", sep="\n"
    )
    if serves_others(config):
        print(_accounts(sites[0], folder))
    if kind != "local" and not line.has("listen") and is_loopback(host := listening_host(config)):
        warn(f"other machines can't reach this pool at {host}. If they must, add --listen ADDRESS.")
    if news:
        explain_how_to_reach(folder)


def _list(line: CommandLine) -> None:
    config = load_config(root=_existing(line).config) if line.has("dir") else command_config()
    print(*listing.lines(listing.ask(config)), sep="\n")


def _remove(line: CommandLine) -> None:
    if not line.words:
        raise REMOVE.error("say which site to remove.")
    name, folder = line.words[0].lower(), _existing(line)
    hosting.check_may_manage(folder)
    if not _has_site(folder, name):
        raise CommandError(f"the pool has no site '{name}'. 'kuntur pilots list' shows them.")
    settings, is_running = Settings(folder), launch.running_master(folder)
    with settings.undoing():
        settings.rewrite(lambda text: without_site(text, name))
        if _has_site(folder, name):
            raise FileError(
                f"{name} was not added by a command. Take it out of PILOT_SITES, and run "
                "condor_reconfig.",
                hosting.config_of(folder).place("PILOT_SITES"),
            )
        if is_running:
            hosting.reconfigure(folder)
    if is_running:
        _outwait_blocks(folder, name)
    print(f"Removed the site {name}.")


def _outwait_blocks(folder: PoolFolder, name: str) -> None:
    give_up_at = time.monotonic() + _REMOVAL_SECONDS
    while folder.pilots_mark.exists():
        overview = listing.ask(load_config(root=folder.config))
        if not (left := [block for block in overview.blocks if block.site == name]):
            break
        if time.monotonic() > give_up_at or any(block.is_stuck for block in left):
            tags = ", ".join(block.tag for block in left)
            raise CommandError(
                f"{name} is removed, but {tags} has not ended yet ({left[0].note}). The pool keeps "
                "trying: see 'kuntur pilots list'."
            )
        time.sleep(0.2)
    hosting.reconfigure(folder)  # The gridmanager leaves, if it has nothing more to do.


def _values(line: CommandLine, kind: str) -> dict[str, str]:
    values = {"KIND": kind}
    for flag in _SITE_FLAGS:
        if line.has(name := flag.full_name):
            values[name.upper().replace("-", "_")] = _value(line, flag)
    if line.has("nodes"):
        values["REQUEST_ID"] = secrets.token_hex(4)
    if kind in _COMMANDS and not (line.has("bin") or line.has("wrapper")):
        if not (found := shutil.which(_COMMANDS[kind])):
            raise CommandError(
                f"there is no {_COMMANDS[kind]} on PATH. Give its folder with --bin."
            )
        values["BIN"] = os.path.dirname(os.path.abspath(found))  # The pool's PATH may be another.
    return values


def _value(line: CommandLine, flag: Flag) -> str:
    name, text = flag.full_name, (line.value(flag.full_name) or "").strip()
    match flag.values:
        case ():
            return "true"
        case ("N",):
            return str(line.integer(name))
        case ("TIME",):
            return str(seconds_of(line, name, ""))
        case ("SIZE",):
            if not (found := re.fullmatch(r"([0-9]{1,9}) ?([MGT]?)(?:I?B)?", text.upper())):
                raise CommandError(f"--{name} needs a size such as 4000M or 16G, not '{text}'.")
            return str(int(found[1]) * _MIB[found[2]])
        case ("WORDS",) | ("HOSTS",) | ("NAMES",):
            text = " ".join(line.values(name)).strip()
    if not text or not text.isprintable() or text.endswith("\\"):
        raise CommandError(f"--{name} needs one line of text, with no backslash at its end.")
    return os.path.abspath(text) if name in ("bin", "folder", "settings") else text


def _in_flags(error: FileError, name: str) -> Exception:
    """The user has typed flags, and the lines that were made of them are gone."""
    knob = rf"(?i)PILOT_{name}_(\w+)"
    if not re.search(knob, error.message):
        return error
    text = re.sub(knob, lambda found: f"--{found[1].lower().replace('_', '-')}", error.message)
    return CommandError(text.replace("--kind", "the site"))


def _plan(site: Site) -> str:
    parts = []
    if site.requested_nodes:
        until = "their time is up" if site.keeps else "they have been used and are idle"
        parts.append(f"It is asked for {site.requested_nodes} node(s), which stay until {until}.")
    if site.max_nodes:
        parts.append(f"It grows to {site.max_nodes} node(s) while jobs wait.")
    return " ".join([*parts, "See 'kuntur pilots list'."])


def _accounts(site: Site, folder: PoolFolder) -> str:
    account = pwd.getpwuid(folder.private.stat().st_uid).pw_name
    whose = "all users" if EVERYBODY in site.users else ", ".join(site.users)
    through = f", through {shlex.join(site.route.wrapper)}" if site.route.wrapper else ""
    return (
        f"Its commands run as {account}{through}. Its workers take the jobs of {whose}, which all "
        "run under that one account at the site, and can do whatever it can."
    )


def _has_site(folder: PoolFolder, name: str) -> bool:
    listed = hosting.config_of(folder).words("PILOT_SITES") if folder.config.exists() else []
    return name in map(str.lower, listed)


def _folder(line: CommandLine) -> PoolFolder:
    root = None if line.has("dir") else root_file(os.environ)
    if root is None:
        return chosen_folder(line)
    folder = PoolFolder(Path(os.path.realpath(root)).parent)
    if root.name != folder.config.name or (root.exists() and not folder.private.exists()):
        raise CommandError(
            f"{root} is not the config of a pool that 'kuntur up' has made. Name the pool's folder "
            "with --dir, or set PILOT_SITES in that file."
        )
    return folder


def _existing(line: CommandLine) -> PoolFolder:
    if not (folder := _folder(line)).config.exists():
        raise CommandError(f"there is no pool in {folder.path}.")
    return folder


USAGE = Verbs(
    "kuntur pilots",
    {
        "add": Verb(
            "Get workers from Slurm, another pool, ssh hosts or this machine",
            ADD,
            _add,
            most_words=1,
        ),
        "list": Verb("Show the sites and their blocks", LIST, _list),
        "remove": Verb("Remove a site, and cancel its blocks", REMOVE, _remove, most_words=1),
    },
    "kuntur pilots add slurm --max-nodes 20",
)
