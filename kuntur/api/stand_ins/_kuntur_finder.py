"""Importing this loads the Kuntur that it is part of, whichever environment the program is in."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[3]


def _load(name: str) -> None:
    """By its place, since HTCondor before 25 has a package named `classad` too."""
    if module := sys.modules.get(name):
        if not Path(module.__file__ or "").resolve().is_relative_to(_ROOT / name):
            raise ImportError(f"Kuntur needs its own '{name}', but {module.__file__} is loaded.")
    elif (spec := PathFinder.find_spec(name, [str(_ROOT)])) and spec.loader:
        sys.modules[name] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


# Last, so that the program's own libraries stay what they were.
for _folder in (str(_ROOT), *os.environ.get("KUNTUR_LIBRARIES", "").split(os.pathsep)):
    if _folder and _folder not in sys.path:
        sys.path.append(_folder)
for _name in ("classad", "kuntur"):
    _load(_name)
