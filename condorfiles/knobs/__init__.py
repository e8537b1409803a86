"""Every knob that Kuntur reads, declared once with its type, default and help."""

from condorfiles.knobs import (
    accounts,
    choices,
    classads,
    cod,
    collector,
    config,
    containers,
    daemons,
    dagman,
    flocking,
    grid,
    job_policy,
    joining,
    limits,
    local_jobs,
    machine,
    machine_policy,
    negotiator,
    network,
    parallel,
    pilots,
    preemption,
    schedd,
    security,
    sharing,
    startd,
    starter,
    storage,
    submit,
    transfers,
    urls,
    visits,
)
from condorfiles.knobs.index import KnobIndex
from condorfiles.knobs.knob import Kind, Knob

__all__ = ["KNOBS", "Kind", "Knob", "find"]

_TABLES = (
    accounts,
    urls,
    containers,
    visits,
    transfers,
    local_jobs,
    machine,
    machine_policy,
    choices,
    classads,
    cod,
    collector,
    config,
    daemons,
    dagman,
    flocking,
    grid,
    job_policy,
    joining,
    limits,
    negotiator,
    network,
    parallel,
    pilots,
    preemption,
    sharing,
    schedd,
    security,
    startd,
    starter,
    storage,
    submit,
)

KNOBS: tuple[Knob, ...] = tuple(knob for table in _TABLES for knob in table.KNOBS)

find = KnobIndex(KNOBS).find
