"""What the config says about admitting jobs, watching over them and logging their events."""

import os
from math import inf
from typing import Any, NamedTuple

from condorfiles.config import Config
from condorfiles.transforms import Transform, read_transform
from daemoncore.wire.jobs import HoldCode
from schedd.protection import Protection
from schedd.rules import Rule, Trigger


class Requirement(NamedTuple):
    name: str
    condition: Any
    reason: Any
    is_warning: bool


class CentralLog(NamedTuple):
    path: bytes = b""
    most_bytes: float = inf
    rotations: int = 1
    sync: bool = False
    attributes: tuple[str, ...] = ()


class ChoiceSettings(NamedTuple):
    is_more_urgent: Any = None  # Each expression is None unless it is asked for.
    urgent_after_seconds: float = 10
    may_move: Any = None
    move_after_seconds: float = 600
    most_moves: int = 3


class Settings(NamedTuple):
    rules: tuple[Rule, ...] = ()
    interval_seconds: float = 60
    longest_interval_seconds: float = 1200
    timeslice: float = 0.01
    transforms: tuple[Transform, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    most_per_owner: float = inf
    most_queued: float = inf
    most_running: float = inf
    most_per_resource: int = 1000
    unused_claim_seconds: float = 600
    central_log: CentralLog = CentralLog()
    protection: Protection = Protection()
    choices: ChoiceSettings = ChoiceSettings()

    @classmethod
    def of(cls, config: Config) -> "Settings":
        """Raises FileError."""
        transforms, requirements = (
            _members(config, prefix) for prefix in ("JOB_TRANSFORM", "SUBMIT_REQUIREMENT")
        )
        return cls(
            rules=tuple(rule for trigger in Trigger for rule in _rules(config, trigger)),
            interval_seconds=config.number("PERIODIC_EXPR_INTERVAL"),
            longest_interval_seconds=config.number("MAX_PERIODIC_EXPR_INTERVAL"),
            timeslice=config.number("PERIODIC_EXPR_TIMESLICE"),
            transforms=tuple(read_transform(knob, config.raw) for knob in transforms),
            requirements=tuple(_requirement(config, k) for k in requirements if config.defined(k)),
            most_per_owner=config.number("MAX_JOBS_PER_OWNER", inf),
            most_queued=config.number("MAX_JOBS_SUBMITTED", inf),
            most_running=config.number("MAX_JOBS_RUNNING", inf),
            most_per_resource=config.integer("GRIDMANAGER_MAX_SUBMITTED_JOBS_PER_RESOURCE"),
            unused_claim_seconds=config.number("UNUSED_CLAIM_TIMEOUT"),
            central_log=_central_log(config),
            protection=Protection.of(config),
            choices=_choices(config),
        )


def _members(config: Config, prefix: str) -> list[str]:
    names = {name.upper(): name for name in config.words(f"{prefix}_NAMES")}
    return [f"{prefix}_{name}" for key, name in names.items() if key != "NAMES"]


def _rules(config: Config, trigger: Trigger) -> list[Rule]:
    """The named ones come before the one without a name."""
    return [
        Rule(
            trigger,
            knob,
            config.expression(knob),
            config.expression(f"{knob}_REASON"),
            config.expression(f"{knob}_SUBCODE"),
            HoldCode.SYSTEM_POLICY,
        )
        for knob in (*_members(config, trigger.knob), trigger.knob)
        if config.defined(knob) and config.expression(knob) is not trigger.default
    ]


def _requirement(config: Config, knob: str) -> Requirement:
    return Requirement(
        knob.removeprefix("SUBMIT_REQUIREMENT_"),
        config.expression(knob),
        config.expression(f"{knob}_REASON"),
        config.flag(f"{knob}_IS_WARNING"),
    )


def _choices(config: Config) -> ChoiceSettings:
    urgent, move = map(config.expression, ("URGENT_JOB_REQUIREMENTS", "MOVE_JOB_REQUIREMENTS"))
    return ChoiceSettings(
        None if urgent is False else urgent,
        config.number("URGENT_JOB_AFTER"),
        None if move is False else move,
        config.number("MOVE_JOB_AFTER"),
        config.integer("MAX_JOB_MOVES"),
    )


def _central_log(config: Config) -> CentralLog:
    if config.text("EVENT_LOG") in ("", os.devnull):
        return CentralLog()
    size, rotations = map(config.integer, ("EVENT_LOG_MAX_SIZE", "EVENT_LOG_MAX_ROTATIONS"))
    if size < 0:
        size = config.integer("MAX_EVENT_LOG")
    return CentralLog(
        os.fsencode(config.path("EVENT_LOG")),
        size if size and rotations else inf,
        rotations,
        config.flag("EVENT_LOG_FSYNC"),
        tuple(config.words("EVENT_LOG_JOB_AD_INFORMATION_ATTRS")),
    )
