"""How a program that imports `htcondor2` and `classad2` comes to get Kuntur.

Modules of those names are in stand_ins/, where Python finds them only through PYTHONPATH. That
comes before the installed packages, and child processes inherit it.
"""

import os
import sys
from importlib.machinery import PathFinder

PYTHON_VARIABLE = "KUNTUR_PYTHON"

_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "stand_ins")


def variables() -> dict[str, str]:
    """Ours lead a program in another environment to Kuntur's libraries and interpreter."""
    present = os.environ.get("PYTHONPATH")
    others = [each for each in present.split(os.pathsep) if each != _FOLDER] if present else []
    libraries = [each for each in sys.path if each and PathFinder.find_spec("msgpack", [each])]
    return {
        "PYTHONPATH": os.pathsep.join([_FOLDER, *others]),
        "KUNTUR_LIBRARIES": os.pathsep.join(libraries),
        PYTHON_VARIABLE: sys.executable,
    }


def stand_in() -> None:
    """From now on `htcondor2` and `classad2` are Kuntur, here and in child processes."""
    for name in ("htcondor2", "classad2"):
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and os.path.dirname(file) != _FOLDER:
            from kuntur.api.errors import HTCondorException

            raise HTCondorException(
                f"{name} has been imported already, from {file}. Call kuntur.stand_in() first."
            )
    os.environ.update(variables())
    sys.path[:] = [_FOLDER, *(each for each in sys.path if each != _FOLDER)]
