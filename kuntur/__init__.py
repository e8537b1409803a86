"""Kuntur: a matchmaking batch system for HTCondor's users. See docs/python-api.md.

Every command imports this package, so each name is loaded at its first use.
"""

TYPE_CHECKING = False  # Type checkers take it for typing's, which is slow to import.

if TYPE_CHECKING:
    from kuntur.api.collector import Collector
    from kuntur.api.enums import (
        AdType,
        AdTypes,
        DaemonType,
        DaemonTypes,
        FileTransferEventType,
        JobAction,
        JobEventType,
        JobStatus,
        QueryOpt,
        QueryOpts,
        TransactionFlag,
        TransactionFlags,
    )
    from kuntur.api.errors import (
        DeniedError,
        HTCondorException,
        RequestError,
        UnreachableError,
        UnsupportedError,
    )
    from kuntur.api.event_log import JobEvent, JobEventLog
    from kuntur.api.opting_in import stand_in
    from kuntur.api.pool import Pool
    from kuntur.api.results import SubmitResult
    from kuntur.api.schedd import Schedd
    from kuntur.api.settings import param, platform, reload_config, version
    from kuntur.api.submit import Submit

__all__ = [
    "AdType",
    "AdTypes",
    "Collector",
    "DaemonType",
    "DaemonTypes",
    "DeniedError",
    "FileTransferEventType",
    "HTCondorException",
    "JobAction",
    "JobEvent",
    "JobEventLog",
    "JobEventType",
    "JobStatus",
    "Pool",
    "QueryOpt",
    "QueryOpts",
    "RequestError",
    "Schedd",
    "Submit",
    "SubmitResult",
    "TransactionFlag",
    "TransactionFlags",
    "UnreachableError",
    "UnsupportedError",
    "param",
    "platform",
    "reload_config",
    "stand_in",
    "version",
]

if not TYPE_CHECKING:  # Or a misspelt name would pass the type check.

    def __getattr__(name):
        from kuntur.api.names import find

        globals()[name] = value = find(name, __all__)
        return value

    def __dir__():
        return sorted({*globals(), *__all__})
