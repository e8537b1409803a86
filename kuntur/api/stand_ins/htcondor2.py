"""Kuntur, under the name of HTCondor's bindings."""

from importlib import import_module

import_module("_kuntur_finder")
_kuntur = import_module("kuntur")

classad = import_module("classad2")

__all__ = [name for name in _kuntur.__all__ if name not in ("Pool", "stand_in")]


class _Lacking(type):
    """What Kuntur lacks can be imported and named in annotations. Using it raises."""

    def __call__(cls, *_arguments: object, **_keywords: object) -> None:
        raise _kuntur.UnsupportedError.of(f"htcondor2.{cls.__name__}")

    def __getattr__(cls, name: str) -> object:
        from kuntur.api.errors import LackingAttribute

        raise LackingAttribute.of(f"htcondor2.{cls.__name__}")


def __getattr__(name: str) -> object:
    from kuntur.api.names import LACKING

    if name in __all__:
        globals()[name] = getattr(_kuntur, name)
    elif name in LACKING.split():
        globals()[name] = _Lacking(name, (), {})
    else:
        raise AttributeError(f"module 'htcondor2', which is Kuntur, has no attribute '{name}'")
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
