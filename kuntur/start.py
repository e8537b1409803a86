"""The console scripts' entry points: `condor_q` here runs `kuntur.commands.condor_q`.

Most of a command's time is Python's loading and unloading, so the process is tuned before the
first import. A program that imports a command's module gets none of this.
"""

import gc
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder

# Protobuf imports its pure-Python implementation even when it uses the compiled one.
_SELDOM_USED = "google.protobuf.internal.python_message"


def __getattr__(name: str) -> Callable[[], int]:
    if name.startswith("_"):
        raise AttributeError(name)
    return lambda: _run(name)


def _run(name: str) -> int:
    gc.disable()  # What an import makes lives until the end.
    _load_on_first_use(_SELDOM_USED)
    if not hasattr(__import__("classad"), "ParserType"):
        from kuntur.api.names import foreign_classad

        sys.exit(f"ERROR: {foreign_classad()}")
    main: Callable[[], int] = __import__(f"kuntur.commands.{name}", fromlist=["main"]).main
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    try:
        return main()
    finally:
        gc.freeze()  # Or the interpreter searches it all for cycles as it ends.


def _load_on_first_use(name: str) -> None:
    from importlib.util import LazyLoader, module_from_spec

    package_name, _, short_name = name.rpartition(".")
    package = __import__(package_name, fromlist=["__path__"])
    spec = PathFinder.find_spec(name, package.__path__)
    if spec and spec.loader and name not in sys.modules:
        spec.loader = LazyLoader(spec.loader)
        sys.modules[name] = module = module_from_spec(spec)
        setattr(package, short_name, module)
        spec.loader.exec_module(module)
