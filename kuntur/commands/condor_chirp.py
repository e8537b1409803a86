"""condor_chirp: from inside a job, use its ad, its log and its files on the submit machine."""

import os
import sys
import time
from contextlib import AbstractContextManager, nullcontext
from typing import BinaryIO

from daemoncore.chirp_codes import Code
from daemoncore.clients.chirp import PIECE_BYTES, Chirp, RefusedError
from kuntur.cli.entry import CommandError, HelpRequested, command

_FORMS = {
    "get_job_attr": "NAME",
    "get_job_attr_delayed": "NAME",
    "set_job_attr": "NAME VALUE",
    "set_job_attr_delayed": "NAME VALUE",
    "ulog": "MESSAGE",
    "fetch": "REMOTE LOCAL",
    "put": "[-mode LETTERS] [-perm OCTAL] LOCAL REMOTE",
    "read": "[-offset N] [-stride LENGTH SKIP] REMOTE LENGTH",
    "write": "[-offset N] [-stride LENGTH SKIP] REMOTE LOCAL [LENGTH]",
    "remove": "REMOTE",
    "rmdir": "[-r] REMOTE",
    "getdir": "[-l] REMOTE",
    "link": "[-s] OLD NEW",
    "readlink": "REMOTE",
    "stat": "REMOTE",
    "lstat": "REMOTE",
    "statfs": "REMOTE",
    "access": "REMOTE LETTERS",
    "chmod": "REMOTE OCTAL",
    "chown": "REMOTE UID GID",
    "lchown": "REMOTE UID GID",
    "truncate": "REMOTE LENGTH",
    "utime": "REMOTE ACCESSED MODIFIED",
    "whoami": "",
    "whoareyou": "HOST",
}
_HELP = """\
Usage: condor_chirp COMMAND [ARGUMENTS]

From inside a job that has 'want_io_proxy = true', use its ad, its event log and its files on the
submit machine. A LOCAL of - is the standard input or output.

{}

Example: condor_chirp set_job_attr Progress 50"""
_VALUES = {"-mode": 1, "-perm": 1, "-offset": 1, "-stride": 2, "-r": 0, "-l": 0, "-s": 0}
_ACCESS = {"r": os.R_OK, "w": os.W_OK, "x": os.X_OK, "f": os.F_OK}
_STATUS = "device inode mode nlink uid gid rdevice size blksize blocks atime mtime ctime"
_FILE_SYSTEM = "f_type f_bsize f_blocks f_bfree f_bavail f_files f_ffree"
_HINTS = {
    ("set_job_attr", Code.NOT_AUTHORIZED): "A job can't change this attribute.",
    ("set_job_attr_delayed", Code.NOT_AUTHORIZED): "The name must start with 'Chirp'.",
    **dict.fromkeys(
        [("set_job_attr", Code.INVALID_REQUEST), ("set_job_attr_delayed", Code.INVALID_REQUEST)],
        "Give a name and a ClassAd expression. Text needs quotes: '\"like this\"'.",
    ),
}
_OWN_FOLDERS = "A job reaches only its initial folder and the folders of its output and error."

Options = dict[str, list[str]]


@command
def main(arguments: list[str]) -> int:
    verb, *words = arguments or ["-help"]
    if verb in ("-h", "-help", "--help") or words == ["--help"]:
        raise HelpRequested(_HELP.format("\n".join(f"  {v} {form}" for v, form in _FORMS.items())))
    if verb not in _FORMS:
        raise CommandError(f"unknown command '{verb}'. 'condor_chirp -help' lists them.")
    form, options = _FORMS[verb], Options()
    while words and words[0] in _VALUES and f"[{words[0]}" in form:
        end = 1 + _VALUES[words[0]]
        options[words[0]], words = words[1:end], words[end:]
    needed = len(form.removesuffix(" [LENGTH]").rpartition("]")[2].split())
    try:
        if len(words) < needed or (len(words) > needed + (verb == "write") and verb != "ulog"):
            raise ValueError(words)
        if verb.endswith(("attr", "delayed")) or verb == "ulog":
            _on_job(Chirp(), verb, words)
        elif verb in ("fetch", "put", "read", "write"):
            _move_data(Chirp(), verb, words, options)
        else:
            _on_names(Chirp(), verb, words, options)
    except (ValueError, KeyError):
        raise CommandError(f"usage: condor_chirp {verb} {form}") from None
    except RefusedError as error:
        hint = _HINTS.get((verb, error.code), _OWN_FOLDERS * (error.code is Code.NOT_AUTHORIZED))
        raise CommandError(f"{' '.join(arguments)}: {error}. {hint}".rstrip()) from None
    return 0


def _on_job(chirp: Chirp, verb: str, words: list[str]) -> None:
    if verb.startswith("get"):
        print(os.fsdecode(chirp.get(verb, *words)))
    else:
        chirp.ask(verb, *words)


def _move_data(chirp: Chirp, verb: str, words: list[str], options: Options) -> None:
    offset = int(options.get("-offset", ["0"])[0])
    stride, skip = map(int, options.get("-stride", [str(PIECE_BYTES)] * 2))
    if stride <= 0:
        raise ValueError(stride)
    step = stride * max(1, PIECE_BYTES // stride)  # Whole strides in each request.
    if verb == "fetch":
        length = chirp.ask("getfile", words[0])
        with _local(words[1], writing=True) as file:
            file.writelines(chirp.pieces(length))
    elif verb == "read":
        length, number = int(words[1]), chirp.open(words[0], "r")
        for done in range(0, length, step):
            at = offset + done // stride * skip
            if not (data := chirp.get("sread", number, min(step, length - done), at, stride, skip)):
                break
            sys.stdout.buffer.write(data)
    else:
        local, remote = words if verb == "put" else (words[1], words[0])
        left = int(words[2]) if words[2:] else sys.maxsize
        letters = "w" + (options.get("-mode", ["ct"])[0] if verb == "put" else "")
        with _local(local, writing=False) as file:
            number = chirp.open(remote, letters, int(options.get("-perm", ["777"])[0], 8))
            while data := file.read(min(step, left)):
                chirp.ask("swrite", number, len(data), offset, stride, skip, data=data)
                offset, left = offset + step // stride * skip, left - len(data)


def _on_names(chirp: Chirp, verb: str, words: list[str], options: Options) -> None:
    match verb:
        case "whoami" | "whoareyou" | "readlink":
            print(os.fsdecode(chirp.get(verb, *words, 4096)))
        case "stat" | "lstat" | "statfs":
            chirp.ask(verb, *words)
            print(_described(chirp.line(), _FILE_SYSTEM if verb == "statfs" else _STATUS))
        case "getdir" if options:
            lines = chirp.get("getlongdir", *words).splitlines()
            for name, status in zip(lines[::2], lines[1::2], strict=False):
                print(os.fsdecode(name), _described(status, _STATUS, "\t"), sep="\n")
        case "getdir":
            sys.stdout.buffer.write(chirp.get(verb, *words))
        case "remove":
            chirp.ask("unlink", *words)
        case "rmdir" | "link" if options:
            chirp.ask("rmall" if verb == "rmdir" else "symlink", *words)
        case "access":
            chirp.ask(verb, words[0], sum(_ACCESS[letter] for letter in set(words[1])))
        case "chmod":
            chirp.ask(verb, words[0], int(words[1], 8))
        case _:
            chirp.ask(verb, *words)


def _described(line: bytes, names: str, indent: str = "") -> str:
    pairs = zip(names.split(), map(int, line.split()), strict=True)
    return "\n".join(
        f"{indent}{name}: {time.ctime(value) if name.endswith('time') else value}"
        for name, value in pairs
    )


def _local(name: str, *, writing: bool) -> AbstractContextManager[BinaryIO]:
    if name == "-":
        return nullcontext(sys.stdout.buffer if writing else sys.stdin.buffer)
    return open(name, "wb") if writing else open(name, "rb")
