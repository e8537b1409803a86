"""What this machine has, and what its owner's config says: the part that all slots share."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from classad import ClassAd, ExprTree
from classad.stored import unparse
from condorfiles.config import Config
from condorfiles.errors import FileError
from daemoncore.accounts import launcher_line
from daemoncore.identity.login import account_name
from startd.cod.settings import CodSettings
from startd.layout import Resources, SlotPlan, plan_slots
from startd.limits import limit_attributes
from startd.policy import Policy
from startd.resources import Resource, own_resources

_FACTS = {
    "Arch": "ARCH",
    "OpSys": "OPSYS",
    "OpSysAndVer": "OPSYSANDVER",
    "OpSysName": "OPSYSNAME",
    "UidDomain": "UID_DOMAIN",
    "FileSystemDomain": "FILESYSTEM_DOMAIN",
}
_SLOT_POLICIES = {  # A slot or a slot type can have its own.
    "SlotWeight": "SLOT_WEIGHT",
    "Start": "START",
    "Rank": "RANK",
    "MachineMaxVacateTime": "MachineMaxVacateTime",
}
_POLICIES = {**_SLOT_POLICIES, "MaxJobRetirementTime": "MAXJOBRETIREMENTTIME"}


@dataclass
class Machine:
    name: str
    ad: ClassAd
    carving: ClassAd  # What only partitionable slots have.
    plans: list[SlotPlan]
    claim_worklife_seconds: float
    policy: Policy
    total: Resources
    resources: dict[str, Resource]  # Beyond cores, memory and disk.
    overrides: dict[str, dict[str, Any]]  # Attributes for `SLOT2`, or for `SLOT_TYPE_1`.
    job_attributes: list[str]
    slot_attributes: list[str]
    cod: CodSettings

    def limits_of_dynamic(self, held: Resources) -> ExprTree | None:
        """A further job on the claim must need its GPUs and the like, or they would lie idle."""
        needs = [
            f"({unparse(self.carving.stored(f'Consumption{name}'))}) == MY.{name}"
            for name in self.resources
            if held.get(name)
        ]
        fits = self.ad.stored("WithinResourceLimits")
        return ExprTree(" && ".join([unparse(fits), *needs])) if needs else None


def usable_disk_kib(config: Config) -> int:
    """What is free, and what jobs that outlived the last startd have taken already."""
    execute, taken_bytes = config.path("EXECUTE"), 0
    for folder, _, files in os.walk(execute):
        for name in files:
            with suppress(OSError):
                taken_bytes += os.lstat(os.path.join(folder, name)).st_blocks * 512
    return (shutil.disk_usage(execute).free + taken_bytes) // 1024


def describe(
    config: Config,
    daemon_ad: ClassAd,
    detected_disk_kib: int,
    inventory: Mapping[str, ClassAd] | None = None,
) -> Machine:
    resources = own_resources(config, inventory or {})
    total = _offered(config, detected_disk_kib) | {n: r.amount for n, r in resources.items()}
    ad, carving, uname = daemon_ad.copy(), ClassAd(), os.uname()
    for resource in resources.values():
        ad.update({n: v for n, v in resource.attributes.items() if n not in daemon_ad})
    ad.update({name: config.text(knob) for name, knob in _FACTS.items()})
    ad.update(limit_attributes(config))
    ad.update({f"Total{name}": amount for name, amount in total.items()})
    ad.update(
        TargetType="Job",
        StartdIpAddr=ad["MyAddress"],
        OpSysMajorVer=config.integer("OPSYSMAJORVER", 0),
        UtsnameMachine=uname.machine,
        UtsnameRelease=uname.release,
        UtsnameSysname=uname.sysname,
        HasFileTransfer=True,
        HasIOProxy=True,
        MachineResources=" ".join(total),
        Requirements=ExprTree(f"START && WithinResourceLimits{_only_own_jobs(config)}"),
        WithinResourceLimits=ExprTree(
            " && ".join(f"(TARGET.Request{name} ?: 0) <= MY.{name}" for name in total)
        ),
        SlotWeight=ExprTree("Cpus"),
    )
    for name in config.words("STARTD_ATTRS"):
        if (value := config.expression(name)) is not None:
            ad[name] = value
    for name, knob in _POLICIES.items():
        if (value := config.expression(knob)) is not None:
            ad[name] = value
    for name in total:
        carving[f"Consumption{name}"] = _consumption(config, name, is_own=name in resources)
    return Machine(
        ad["Name"],
        ad,
        carving,
        plan_slots(config, total, {name: r.ids for name, r in resources.items() if r.ids}),
        config.number("CLAIM_WORKLIFE"),
        Policy(config),
        total,
        resources,
        _overrides(config),
        config.words("STARTD_JOB_ATTRS"),
        config.words("STARTD_SLOT_ATTRS"),
        CodSettings.of(config, only_account(config)),
    )


def only_account(config: Config) -> str:
    """Without root, a job can read the machine's keys, so only this account's may run."""
    if not config.flag("SHARED_POOL") or config.flag("RUN_OTHERS_JOBS_WITHOUT_ROOT"):
        return ""
    return account_name(os.geteuid()) if launcher_line() is None else ""


def _only_own_jobs(config: Config) -> str:
    """Fetched work may have no Owner."""
    if not (account := only_account(config)):
        return ""
    own = unparse(account)
    return f" && (TARGET.Owner ?: {own}) =?= {own}"


def _overrides(config: Config) -> dict[str, dict[str, Any]]:
    found = (re.match(r"(?:STARTD\.)?(SLOT(?:_TYPE_)?\d+)_", n.upper()) for n in config.names_set())
    prefixes = {each[1] for each in found if each}
    # A slot's own list may name what its type defines, and the other way round.
    lists = ["STARTD_ATTRS", *(f"{prefix}_STARTD_ATTRS" for prefix in prefixes)]
    knobs = {name: name for each in lists for name in config.words(each)} | _SLOT_POLICIES
    overrides = {}
    for prefix in prefixes:
        listed = config.words(f"{prefix}_STARTD_ATTRS")
        values = {name: config.expression(name) for name in listed if config.defined(name)}
        for name, knob in knobs.items():
            if config.defined(f"{prefix}_{knob}"):
                values[name] = config.expression(f"{prefix}_{knob}")
        if values:
            overrides[prefix] = values
    return overrides


def _offered(config: Config, detected_disk_kib: int) -> Resources:
    disk_kib = config.integer("DISK", detected_disk_kib) - config.integer("RESERVED_DISK") * 1024
    memory_mib = config.integer("MEMORY") - config.integer("RESERVED_MEMORY")
    if memory_mib < 1:
        message = "RESERVED_MEMORY leaves no memory for jobs. Make it less than MEMORY."
        raise FileError(message, config.place("RESERVED_MEMORY"))
    return {"Cpus": config.integer("NUM_CPUS"), "Memory": memory_mib, "Disk": max(1, disk_kib)}


def _consumption(config: Config, name: str, *, is_own: bool) -> ExprTree:
    """Rounding up never keeps a job from a slot that its request fits."""
    asked, free = f"TARGET.Request{name}", f"MY.{name}"
    rule = config.expression(f"MODIFY_REQUEST_EXPR_REQUEST{name.upper()}")
    rounded = f"ceiling({asked if rule is None else unparse(rule)})"
    taken = f"({rounded} > {free} && {asked} <= {free}) ? {free} : {rounded}"
    return ExprTree(f"({asked} ?: 0) == 0 ? 0 : ({taken})" if is_own else taken)
