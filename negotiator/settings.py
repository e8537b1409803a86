"""The negotiator's knobs, read once."""

import logging
from dataclasses import dataclass
from typing import Any, Self

from classad import ExprTree
from condorfiles.config import Config, ConfigError
from daemoncore.requests import MATCH_PREFIX
from negotiator.preemption_policy import PreemptionPolicy
from negotiator.rules import Rules

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    interval_seconds: float
    cycle_delay_seconds: float
    min_interval_seconds: float
    update_interval_seconds: float
    update_after_cycle: bool
    pre_job_rank: ExprTree | None
    post_job_rank: ExprTree | None
    preemption: PreemptionPolicy
    reserve_after_seconds: float
    rules: Rules
    match_attributes: dict[str, Any]  # stored values
    pool_id: str = ""

    @classmethod
    def of(cls, config: Config, pool_id: str = "") -> Self:
        return cls(
            interval_seconds=config.number("NEGOTIATOR_INTERVAL"),
            cycle_delay_seconds=config.number("NEGOTIATOR_CYCLE_DELAY"),
            min_interval_seconds=config.number("NEGOTIATOR_MIN_INTERVAL"),
            update_interval_seconds=config.number("NEGOTIATOR_UPDATE_INTERVAL"),
            update_after_cycle=config.flag("NEGOTIATOR_UPDATE_AFTER_CYCLE"),
            pre_job_rank=_rank(config.expression("NEGOTIATOR_PRE_JOB_RANK")),
            post_job_rank=_rank(config.expression("NEGOTIATOR_POST_JOB_RANK")),
            preemption=PreemptionPolicy.of(config),
            reserve_after_seconds=config.number("NEGOTIATOR_RESERVE_AFTER"),
            rules=Rules(config),
            match_attributes=_match_attributes(config),
            pool_id=pool_id,
        )

    @property
    def ranks(self) -> list[ExprTree]:
        """The pool's expressions that are evaluated in a slot, against a job."""
        ranks = [rank for rank in (self.pre_job_rank, self.post_job_rank) if rank is not None]
        return ranks + self.preemption.expressions


def _match_attributes(config: Config) -> dict[str, Any]:
    attributes = {}
    for macro in config.words("NEGOTIATOR_MATCH_EXPRS"):
        name = macro if macro.lower().startswith(MATCH_PREFIX.lower()) else MATCH_PREFIX + macro
        try:
            if (value := config.expression(macro)) is not None:
                attributes[name] = value
            else:
                _log.warning("NEGOTIATOR_MATCH_EXPRS names %r, which is not set.", macro)
        except ConfigError as error:
            _log.warning("Leaving %r out of NEGOTIATOR_MATCH_EXPRS: %s", macro, error)
    return attributes


def _rank(stored: Any) -> ExprTree | None:
    """A constant orders nothing."""
    return stored if isinstance(stored, ExprTree) else None
