"""Kuntur's `classad`, under the name of HTCondor's bindings."""

from importlib import import_module

import_module("_kuntur_finder")
_classad = import_module("classad")

__all__ = [*_classad.__all__, "version"]

globals().update({name: getattr(_classad, name) for name in _classad.__all__})


def version() -> str:
    """The HTCondor release that Kuntur follows."""
    from condorfiles.version import HTCONDOR_VERSION

    return ".".join(map(str, HTCONDOR_VERSION))


def lastError() -> str:
    from kuntur import UnsupportedError

    raise UnsupportedError.of("classad2.lastError; each exception has its own message")
