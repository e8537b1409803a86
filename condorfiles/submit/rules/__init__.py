"""What a job's commands make of its ad.

A rule returns attributes, and depends on nothing but the settings that it reads: that is how the
factory knows which rules to run again. No two rules set the same attribute.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from classad import Value
from condorfiles.submit.command import Command, Support
from condorfiles.submit.rules import memory, policy, program, resources, transfer, universes, urls
from condorfiles.submit.rules.grid import grid
from condorfiles.submit.rules.requirements import requirements
from condorfiles.submit.settings import Settings
from condorfiles.submit.table import COMMANDS

Rule = Callable[[Settings], dict[str, Any]]

_RULES: tuple[Rule, ...] = (
    universes.universe,
    grid,
    program.executable,
    program.initial_folder,
    program.arguments,
    program.environment,
    program.logs,
    transfer.standard_input,
    transfer.standard_output,
    transfer.standard_error,
    transfer.when_to_transfer,
    transfer.file_lists,
    urls.url_transfers,
    transfer.proxy,
    resources.requests,
    memory.default_request,
    memory.retries,
    resources.gpu_properties,
    resources.rank,
    resources.concurrency_limits,
    policy.hold,
    policy.exit_policy,
    policy.schedule,
    policy.lease,
    policy.accounting,
    policy.labels,
    policy.checkpoints,
    requirements,
)
_WITH_DEFAULTS = [command for command in COMMANDS.values() if command.default or command.knob]


def command_rules(job: Settings) -> list[Rule]:
    commands = {command.name: command for command in (*_WITH_DEFAULTS, *job.written())}.values()
    return [
        *(partial(_plain, command) for command in commands if command.attribute),
        *_RULES,
        *(partial(_support, command) for command in commands if command.support != Support.WORKS),
    ]


def attribute_rules(job: Settings) -> list[Rule]:
    return [partial(_custom, name, attribute) for name, attribute in job.attributes.items()]


def _plain(command: Command, job: Settings) -> dict[str, Any]:
    value = job[command.name]
    return {} if value is None else {command.attribute: value}


def _custom(name: str, attribute: str, job: Settings) -> dict[str, Any]:
    value = job[name]
    return {attribute: Value.Undefined if value is None else value}


def _support(command: Command, job: Settings) -> dict[str, Any]:
    value = job[command.name]
    if value is not None and not (isinstance(value, int | str) and value in command.harmless):
        feature = f"{command.name} = {value}" if command.choices else command.name
        job.report.lacks(command.support, f"'{feature}'", job.place(command.name))
    return {}
