"""The console scripts' entry points: `condor_q` here runs `kuntur.commands.condor_q`.

Most of a command's time is Python's loading and unloading, so the process is tuned before the
first import. A program that imports a command's module gets none of this.
"""

import atexit
import gc
import os
import sys
from _thread import RLock
from collections.abc import Callable
from importlib import import_module

_SELDOM_USED = (
    # Protobuf imports these even when it uses its compiled implementation. A .proto file that
    # had options would need descriptor_pb2.
    "google.protobuf.descriptor_database",
    "google.protobuf.descriptor_pb2",
    "google.protobuf.internal.python_message",
    "google.protobuf.text_encoding",
    "calendar",
    "copy",
    # By way of ssl, socket and pathlib.
    "base64",
    "selectors",
    "ipaddress",
)
_SWAPPING = RLock()


def __getattr__(name: str) -> Callable[[], int]:
    if name.startswith("_"):
        raise AttributeError(name)
    return lambda: _run(name)


def _run(name: str) -> int:
    gc.disable()  # What an import makes lives until the end.
    statuses: list[int] = []
    if not atexit._ncallbacks():  # The first to be registered runs last, and none may be skipped.
        atexit.register(_end_without_unloading, statuses)
    for module in _SELDOM_USED:
        _load_on_first_use(module)
    if not hasattr(__import__("classad"), "ParserType"):
        from kuntur.api.names import foreign_classad

        sys.exit(f"ERROR: {foreign_classad()}")
    main: Callable[[], int] = __import__(f"kuntur.commands.{name}", fromlist=["main"]).main
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    try:
        statuses.append(main())
        return statuses[0]
    finally:
        gc.freeze()  # Or the interpreter searches it all for cycles as it ends.


def _load_on_first_use(name: str) -> None:
    """Whoever imports it gets a stand-in, until somebody asks that for a member."""
    stand_in = type(sys)(name)

    def member(key: str) -> object:
        with _SWAPPING:  # Or it could remove the real one, which another thread is loading.
            if sys.modules.get(name) is stand_in:
                del sys.modules[name]
        setattr(stand_in, key, value := getattr(import_module(name), key))
        return value

    vars(stand_in)["__getattr__"] = member
    sys.modules.setdefault(name, stand_in)


def _end_without_unloading(statuses: list[int]) -> None:
    """Threads have been joined, and later exit handlers have run. A failure ends as usual."""
    if statuses and not hasattr(sys, "last_value"):
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except (OSError, ValueError):
            return
        os._exit(statuses[0])
