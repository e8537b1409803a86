import importlib
import pkgutil
from collections import Counter

import pytest

from condorfiles import knobs
from condorfiles.config import config_from_text
from condorfiles.knobs.index import KnobIndex


def test_every_table_is_gathered():
    names = [module.name for module in pkgutil.iter_modules(knobs.__path__)]
    tables = [importlib.import_module(f"condorfiles.knobs.{name}") for name in names]
    assert {knob for table in tables for knob in getattr(table, "KNOBS", ())} == set(knobs.every())


def test_no_knob_is_declared_twice():
    counts = Counter(knob.name.upper() for knob in knobs.every())
    assert [name for name, count in counts.items() if count > 1] == []


def test_every_default_suits_its_kind():
    plain = [knob for knob in knobs.every() if "<" not in knob.name]
    config = config_from_text("\n".join(f"{knob.name} = {knob.default}" for knob in plain))
    assert config.check() == []


@pytest.mark.parametrize(
    ("name", "default"),
    [
        ("type_0", "plain"),
        ("type_12", "$(BASE_12)"),
        ("TYPE_X", None),
        ("TYPE_", None),
        ("resource_gpus", "amount"),
        ("RESOURCE_INVENTORY_GPUS", "program"),
    ],
)
def test_the_most_particular_declaration_is_found(name, default):
    defaults = {
        "TYPE_<N>": "$(BASE_<N>)",
        "TYPE_0": "plain",
        "RESOURCE_<NAME>": "amount",
        "RESOURCE_INVENTORY_<NAME>": "program",
    }
    index = KnobIndex(
        [knobs.Knob(key, knobs.Kind.TEXT, text, "") for key, text in defaults.items()]
    )
    found = index.find(name)
    assert (found and found.default) == default
