"""The names that later releases must keep. Run it to add the new ones to surface.txt."""

import tomllib
from importlib import import_module
from pathlib import Path

from condorfiles.knobs.gathered import KNOBS
from condorfiles.submit.command import Support
from condorfiles.submit.table import COMMANDS
from daemoncore.metrics.table import METRICS
from kuntur.cli.flags import Usage
from kuntur.sql.views import COLUMNS, VIEWS

ROOT = Path(__file__).resolve().parents[2]
RECORD = Path(__file__).with_name("surface.txt")


def today():
    return {*_commands(), *_settings(), *_exports(), *_readings(), *_protocol()}


def _commands():
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    yield from (f"command {name}" for name in scripts)
    for path in (ROOT / "kuntur/commands").glob("*.py"):
        for usage in _usages(vars(import_module(f"kuntur.commands.{path.stem}")).values()):
            yield f"command {usage.program}"
            for flag in (flag for flag in usage.flags if flag.supported):
                # With its shortest form, as long as no other flag takes that.
                spellings = (flag.full_name, flag.name.partition("|")[0], *flag.aliases)
                for word in (each.replace("|", "") for each in spellings):
                    if next(each for each in usage.flags if each.answers_to(word)) is flag:
                        yield f"flag {usage.program} -{word} {flag.full_name} {len(flag.values)}"


def _usages(values):
    for value in values:
        if isinstance(value, Usage):
            yield value
        elif isinstance(value, dict | tuple) and value is not __builtins__:
            yield from _usages(value.values() if isinstance(value, dict) else value)


def _settings():
    yield from (f"knob {knob.name}" for knob in KNOBS)
    for command in COMMANDS.values():
        if command.support is Support.WORKS:
            yield from (f"submit {name}" for name in (command.name, *command.aliases))


def _exports():
    for module in ("classad", "kuntur", "kuntur.scheduling"):
        yield from (f"python {module}.{name}" for name in import_module(module).__all__)


def _readings():
    yield from (f"view {name}" for name in VIEWS)
    yield from (f"column {column.name}" for column in COLUMNS)
    yield from (f"metric {name} {metric.kind}" for name, metric in METRICS.items())


def _protocol():
    for path in (ROOT / "daemoncore/wire").glob("*.proto"):
        file = import_module(f"daemoncore.wire.{path.stem}_pb2").DESCRIPTOR
        for service in file.services_by_name.values():
            for call in service.methods:
                ends = f"{call.input_type.name} {call.output_type.name}"
                streams = f"{call.client_streaming:d}{call.server_streaming:d}"
                yield f"rpc {call.full_name} {ends} {streams}"
        yield from _types(file.message_types_by_name.values(), file.enum_types_by_name.values())


def _types(messages, enums):
    for enum in enums:
        yield from (f"enum {enum.full_name} {each.number} {each.name}" for each in enum.values)
    for message in messages:
        for field in message.fields:
            kind = field.message_type or field.enum_type
            shape = f"{kind.name if kind else field.type}{'*' * field.is_repeated}"
            yield f"field {message.full_name} {field.number} {field.name} {shape}"
        yield from _types(message.nested_types, message.enum_types)


if __name__ == "__main__":
    known = RECORD.read_text().splitlines() if RECORD.exists() else []
    RECORD.write_text("".join(f"{line}\n" for line in sorted({*known, *today()})))
