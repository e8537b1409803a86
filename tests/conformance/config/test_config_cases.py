import tomllib
from pathlib import Path

from case_runners import run_cases

HERE = Path(__file__).parent


def test_condor_config_val_passes_every_case(capsys):
    cases = tomllib.loads((HERE / "cases.toml").read_text(encoding="utf-8"))["case"]
    status = run_cases(HERE / "check.py")

    assert capsys.readouterr().out == f"{len(cases)} passed, 0 failed\n"
    assert status == 0
