"""The manual's commands run, its recipes do what they say, and its links lead somewhere."""

import os
import re
import subprocess
import time

import pytest
from desk import Desk
from live_pool import ROOT

from classad import ClassAd
from classad.evaluation import evaluate
from condorfiles.config import config_from_text
from daemoncore.errors import RequestError
from kuntur.config_report import examine

PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("[de][ex]*/*/README.md")]
BLOCK = r"(?ms)^```(\w*)\n(.*?)^```$"
RECIPES = dict(
    re.findall(r"(?ms)^### (.*?)$.*?^```\n(.*?)^```", (ROOT / "docs/recipes.md").read_text())
)


def recipe(start):
    [text] = (text for title, text in RECIPES.items() if title.startswith(start))
    return text


def test_the_tutorial_runs_as_it_is_written(tmp_path):
    """A block after "Save … as `name`:" is a file. In a command's output, … stands for any text."""
    (work := tmp_path / "work").mkdir()
    environ = os.environ | {"XDG_STATE_HOME": str(tmp_path / "state")}
    text, commands = (ROOT / "docs/tutorial.md").read_text(), 0

    def run(command):
        done = subprocess.run(
            command, shell=True, cwd=work, env=environ, capture_output=True, text=True, timeout=90
        )
        return done.returncode, done.stdout + done.stderr

    try:
        for block in re.finditer(BLOCK, text):
            if block[1] != "console":
                name = re.search(r"Save [^`]*as\s`(.*)`:\n\n\Z", text[: block.start()])[1]
                (work / name).write_text(block[2])
                continue
            for step in re.split(r"(?m)^\$ ", block[2])[1:]:
                command, *lines = step.splitlines()
                status, said = run(command)
                assert status == 0, f"{command}\n{said}"
                for line in lines:
                    pattern = ".*".join(map(re.escape, line.split("…")))
                    assert re.search(f"(?m)^{pattern}$", said), f"{command}\n{said}"
                commands += 1
    finally:
        run("kuntur down --fast")
    assert commands == text.count("\n$ ")


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_passes_the_config_check(tmp_path, title):
    (tmp_path / "config").write_text(RECIPES[title])
    assert list(examine(tmp_path / "config")) == []


@pytest.mark.parametrize(
    ("title", "knob", "yes", "no"),
    [
        ("Start jobs only", "START", {"ClockMin": 1200}, {"ClockMin": 600, "ClockDay": 3}),
        ("Let the owners", "RANK", {"AcctGroup": "optics"}, {}),
        ("Keep a GPU", "START", {"RequestGPUs": 1}, {}),
        ("Try a failed", "SYSTEM_PERIODIC_RELEASE", {"NumHolds": 3}, {"NumHolds": 4}),
        ("Clear away", "SYSTEM_PERIODIC_REMOVE", {}, {"EnteredCurrentStatus": time.time()}),
        ("Take slots back", "PREEMPTION_REQUIREMENTS", {}, {"JobStart": time.time()}),
    ],
)
def test_a_recipes_expression_tells_its_cases_apart(title, knob, yes, no):
    expression = config_from_text(recipe(title)).expression(knob)
    usual = {"JobStatus": 5, "HoldReasonCode": 13, "EnteredCurrentStatus": 0, "JobStart": 0}
    usual |= {"RemoteUserPrio": 3, "SubmitterUserPrio": 1}
    ads = ClassAd(usual | yes), ClassAd(usual | no)
    assert [evaluate(expression, ad, ad) is True for ad in ads] == [True, False]


def test_the_recipe_for_projects_refuses_a_job_without_one(tmp_path):
    desk = Desk(tmp_path)
    desk.configure_schedd(recipe("Refuse jobs"))
    desk.submit(Project='"lenses"')
    with pytest.raises(RequestError, match='as in: \\+Project = "lenses"'):
        desk.submit()


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)$", re.sub(BLOCK, "", page.read_text()))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def links(page):
    for target in re.findall(
        r"\]\(([^)\s]+)\)", re.sub(f"{BLOCK}|`[^`\n]*`", "", page.read_text())
    ):
        if not target.startswith("https:"):
            file, _, anchor = target.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


def test_each_link_leads_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_each_page():
    assert set(ROOT.glob("docs/**/*.md")) <= {target for target, _ in links(ROOT / "README.md")}
