"""Completion, by a Tab typed into the real shells."""

import os
import select
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from pool_harness import DEADLINE

from kuntur.cli.completion import offer
from kuntur.commands.kuntur import SUBCOMMANDS

SHELLS = {"bash": ["bash", "--norc", "--noprofile", "-i"], "zsh": ["zsh", "-f", "-i"]}
# What is typed before the Tab, and the words that the command then gets.
CASES = [
    ("rest", ["restore"]),
    ("token cr", ["token", "create"]),
    ("token create --sc", ["token", "create", "--scope"]),
    ("pilots add --keep slu", ["pilots", "add", "--keep", "slurm"]),
    ("run swe", ["run", "sweep one.sub"]),
    ("up --config swe", ["up", "--config", "sweep one.sub"]),
    ("up --config=swe", ["up", "--config=sweep one.sub"]),
    ("up --dir sw", ["up", "--dir", "swamp"]),
    ("invite --uses swe", ["invite", "--uses", "swe"]),
]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sweep one.sub").touch()
    (tmp_path / "swamp").mkdir()
    return tmp_path


def require(shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")


@contextmanager
def terminal(command, folder):
    """Gives a function that types a line, and returns once the shell has printed `marker`."""
    ours, theirs = os.openpty()
    shell = subprocess.Popen(
        ["setsid", "--ctty", *command],
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        cwd=folder,
        env=os.environ | {"HOME": str(folder), "TERM": "xterm", "PS1": "ready> "},
    )
    os.close(theirs)

    def type_line(text, marker=b"ready> "):
        os.write(ours, text.encode())
        seen = b""
        while b"ready> " not in seen.partition(marker)[2] if text else marker not in seen:
            assert select.select([ours], [], [], DEADLINE)[0], seen
            seen += os.read(ours, 65536)

    try:
        type_line("")
        yield type_line
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)


@pytest.mark.parametrize("shell", SHELLS)
def test_a_tab_completes_commands_verbs_flags_and_files(shell, folder):
    require(shell)
    recorder = "kuntur() { printf '%s\\n' \"$@\" > got; echo done-$((6 * 7)); }"
    # Where other accounts can write the completion folders, a plain compinit would ask.
    setup = "autoload -Uz compinit; compinit -u; " if shell == "zsh" else ""
    with terminal(SHELLS[shell], folder) as type_line:
        type_line(f'{setup}eval "$(kuntur completion {shell})"; {recorder}; kuntur\n', b"done-42")
        for typed, words in CASES:
            type_line(f"kuntur {typed}\t\n", b"done-42")
            assert [w.rstrip("/") for w in (folder / "got").read_text().splitlines()] == words


def test_fish_completes_them_too(folder):
    require("fish")
    cases = [case for case in CASES if "--dir" not in case[0]]  # There it offers files too.
    asks = "".join(f"; echo (complete -C 'kuntur {typed}')" for typed, _ in cases)
    lines = subprocess.check_output(
        ["fish", "--no-config", "-c", f"kuntur completion fish | source{asks}"],
        cwd=folder,
        env=os.environ | {"HOME": str(folder)},
        text=True,
    ).splitlines()
    offered = [line.partition("\t")[0] for line in lines]
    assert offered == [*(words[-1] for _, words in cases[:-1]), ""]


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_every_subcommand_offers_its_flags(name):
    assert "--help" in offer(SUBCOMMANDS, [name], "-").words


@pytest.mark.parametrize("before", ["nonsense", "token nonsense", "invite --uses"])
def test_nothing_is_offered_where_nothing_is_known(before):
    assert offer(SUBCOMMANDS, before.split(), "") == ("words", {})


def test_the_flags_of_a_command_after_two_dashes_are_not_ours():
    assert offer(SUBCOMMANDS, ["run", "--", "ls"], "-").kind == "files"
