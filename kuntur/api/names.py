"""Where each exported name is defined, and which names of `htcondor2` Kuntur lacks."""

from collections.abc import Collection
from importlib import import_module

_MODULES = {
    "collector": ("Collector",),
    "errors": (
        "DeniedError",
        "HTCondorException",
        "RequestError",
        "UnreachableError",
        "UnsupportedError",
    ),
    "event_log": ("JobEvent", "JobEventLog"),
    "opting_in": ("stand_in",),
    "pool": ("Pool",),
    "results": ("SubmitResult",),
    "schedd": ("Schedd",),
    "settings": ("param", "platform", "reload_config", "version"),
    "submit": ("Submit",),
}

LACKING = """
    CommonFilesEventType CompletionType CredCheck CredType CredTypes Credd DAGMan DaemonCommand
    DaemonCommands DrainType DrainTypes HistorySrc LogLevel Negotiator Placementd RemoteParam
    SecurityContext Startd SubmitMethod SubsystemType VacateType dags disable_debug enable_debug
    enable_log load_a_config_usermap_file log personal ping reload_config_usermaps send_alive
    send_command set_ready_state set_subsystem
"""


def foreign_classad() -> str:
    return (
        f"{import_module('classad').__file__} is not Kuntur's. The package htcondor had one of "
        "that name until its release 25. Install Kuntur in a virtual environment of its own, "
        "and use 'kuntur bindings' for programs in the other."
    )


def find(name: str, exported: Collection[str]) -> object:
    if name in exported:
        if not hasattr(import_module("classad"), "ParserType"):
            raise ImportError(foreign_classad())
        module = next((module for module, names in _MODULES.items() if name in names), "enums")
        return getattr(import_module(f"kuntur.api.{module}"), name)
    if name in LACKING.split():
        from kuntur.api.errors import LackingAttribute

        raise LackingAttribute.of(f"htcondor2.{name}")
    raise AttributeError(f"module 'kuntur' has no attribute '{name}'")
