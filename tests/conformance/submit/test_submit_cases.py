import re
from pathlib import Path

from case_runners import run_cases


def test_every_submit_case_passes(capsys):
    status = run_cases(Path(__file__).with_name("check.py"))
    report = capsys.readouterr().out
    assert status == 0, report
    assert re.fullmatch(r"[1-9]\d* passed, 0 failed\n", report)
