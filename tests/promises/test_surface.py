"""What a release has offered stays. See docs/compatibility.md."""

import runpy
from pathlib import Path


def test_no_promised_name_is_gone_or_changed():
    surface = runpy.run_path(str(Path(__file__).with_name("surface.py")))
    promised = set(surface["RECORD"].read_text().splitlines())
    assert {line.split()[0] for line in promised} >= {"flag", "knob", "python", "rpc", "field"}
    assert sorted(promised - surface["today"]()) == []
