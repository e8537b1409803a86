"""The process that moves one run's URLs: `python -P -m starter.urls.mover`.

A process, unlike a thread, can be stopped inside a name look-up or a hung mount, and takes its
libraries' memory with it. It leads a process group, which it ends when its input closes.
"""

import errno
import json
import os
import random
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Protocol

from condorfiles.text import plain_words
from starter.urls.orders import FOLDER_LINK, Move, MoveError, Order, Result, public, without_secrets

if TYPE_CHECKING:
    from starter.urls.plugins import Plugin

_TIDYING_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 60
_LONGEST_PROBLEM = 400

_Failures = Iterator[tuple[Move, MoveError]]


class Carrier(Protocol):
    def download(self, move: Move) -> None: ...
    def upload(self, move: Move) -> None: ...


def carry_out(order: Order) -> Result:
    """The first input that fails ends it. Outputs go on, so that as many as can be are saved."""
    failures = []
    for failure in _move_all(order):
        failures.append(failure)
        if not order.upload:
            break
    if not (failures or order.upload):
        absent = MoveError(errno.ENOENT, "its plugin reported success, but wrote no such file")
        failures = [(move, absent) for move in order.moves if not os.path.exists(move.path)]
    failed = {move for move, _ in failures}
    moved = (move for move in order.moves if not (order.upload and move in failed))
    size_bytes = sum(_size_bytes(move.path) for move in moved)
    if not failures:
        return Result(size_bytes)
    (url, path), error = failures[0]
    urls = [order.s3.endpoint, *(move.url for move in order.moves)]
    problem = without_secrets(str(error), urls, [order.s3.key_id, order.s3.secret_key])
    problem = plain_words(problem)[:_LONGEST_PROBLEM].rstrip(".") or "it failed"
    return Result(
        size_bytes, problem, error.number, public(url), path, len(failed), error.in_sandbox
    )


def _move_all(order: Order) -> _Failures:
    by_method: dict[str, list[Move]] = {}
    for move in order.moves:
        if order.upload and os.path.isdir(move.path):
            yield move, MoveError(errno.ELOOP, FOLDER_LINK)
        else:
            by_method.setdefault(move.method, []).append(move)
    for method, moves in by_method.items():
        try:
            if not order.settings.enabled:
                raise MoveError(errno.EPERM, "ENABLE_URL_TRANSFERS is off on the execute machine")
            if plugin := _plugin(method, order):
                yield from plugin.move(moves).items()
            else:
                yield from _move_each(_built_in(method, order), moves, order)
        except (MoveError, OSError, ValueError) as error:
            yield from ((move, _explained(error)) for move in moves)


def _built_in(method: str, order: Order) -> Carrier:
    if method == "file":
        from starter.urls.local import Local

        return Local()
    if method in ("http", "https"):
        from starter.urls.web import Web

        return Web(order.settings.silence_seconds)
    if method == "s3" and find_spec("boto3"):
        from starter.urls.s3 import S3

        return S3(order.s3, order.settings.silence_seconds)
    lack = "the extra kuntur[s3]" if method == "s3" else f"a plugin for {method}://"
    raise MoveError(errno.EPROTONOSUPPORT, f"the execute machine lacks {lack}")


def _plugin(method: str, order: Order) -> "Plugin | None":
    """The job's own comes first, and then the machine's last."""
    if not (order.own_plugins or order.settings.plugins):
        return None
    from starter.urls.plugins import Plugin

    if own := order.own_plugins.get(method):
        with suppress(OSError):  # To run it will say what is wrong.
            os.chmod(own, os.stat(own).st_mode | 0o500)
        return Plugin(own, order)
    for path in reversed(order.settings.plugins):
        with suppress(MoveError):  # The startd has logged it.
            if method in (plugin := Plugin(path, order)).abilities.methods:
                return plugin
    return None


def _move_each(carrier: Carrier, moves: list[Move], order: Order) -> _Failures:
    dead: dict[str, MoveError] = {}  # A thousand outputs must not each wait for one dead server.
    for move in moves:
        server = move.url.split("/")[2]
        if error := dead.get(server) or _persist(carrier, move, order):
            if error.passing:
                dead[server] = error
            yield move, error


def _persist(carrier: Carrier, move: Move, order: Order) -> MoveError | None:
    attempts, pause_seconds = 0, order.settings.retry_seconds
    while True:
        attempts += 1
        try:
            (carrier.upload if order.upload else carrier.download)(move)
        except (MoveError, OSError, ValueError) as raised:
            error = _explained(raised)
        else:
            return None
        if not error.passing or order.settings.attempts == 1:
            return error
        if attempts >= order.settings.attempts:
            return MoveError(error.number, f"{error} (tried {attempts} times)", passing=True)
        time.sleep(pause_seconds * random.uniform(0.5, 1.5))  # A cluster's jobs fall out of step.
        pause_seconds = min(2 * pause_seconds, _LONGEST_PAUSE_SECONDS)


def _explained(error: MoveError | OSError | ValueError) -> MoveError:
    if isinstance(error, OSError):
        return MoveError(error.errno or errno.EIO, error.strerror or str(error))
    return error if isinstance(error, MoveError) else MoveError(errno.EINVAL, str(error))


def _size_bytes(path: str) -> int:
    below = (f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names)
    return sum(os.path.getsize(each) for each in (path, *below) if os.path.isfile(each))


def _end_with_input() -> None:
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGTERM)
    time.sleep(_TIDYING_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        order = Order.decode(sys.stdin.buffer.readline())
        threading.Thread(target=_end_with_input, daemon=True).start()
        print(json.dumps(carry_out(order)), flush=True)
    except Exception as error:  # A traceback could quote a URL.
        problem = f"the transfer broke down with {type(error).__name__}"
        print(json.dumps(Result(problem=problem, number=errno.EIO)), flush=True)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)  # With whatever plugins have left running.


if __name__ == "__main__":
    main()
