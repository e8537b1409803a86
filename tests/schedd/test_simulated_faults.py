"""Seeded schedules of faults. docs/development.md says how to replay one, and how to run more."""

import os
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import fault_simulation
import pytest
from fault_simulation.rules import BrokenRuleError
from fault_simulation.schedule import Simulator

from daemoncore.wire.collector_pb2 import Match
from daemoncore.wire.shadows_pb2 import Outputs
from schedd import leases
from schedd.outbox import Outbox
from schedd.pump import Pump
from schedd.runs import Runs
from startd.slots import Slots
from startd.tickets import Tickets

PARTS, SCHEDULES_PER_PART = 4, 500


@pytest.fixture
def simulator(tmp_path):
    with closing(Simulator(tmp_path)) as simulator:
        yield simulator


@pytest.mark.parametrize("part", range(PARTS))
def test_every_job_ends_exactly_once_whatever_fails(simulator, part):
    seen = Counter()
    for seed in range(part * SCHEDULES_PER_PART, (part + 1) * SCHEDULES_PER_PART):
        seen += simulator.run(seed).seen

    crashes = [f"a {role} crashes between two steps" for role in ROLES]
    assert [what for what in (*crashes, *MISHAPS) if seen[what] < 3] == []


ROLES = "schedd", "startd", "starter", "shadow"
MISHAPS = (
    *("a message is dropped", "a message is repeated", "has a stream go half open", "is cut off"),
    *("is stopped", "loses power", "has its clock set", "can't commit", "can't place outputs"),
    *("a keeper's lease runs out", "a job runs again", "a claim is preempted"),
    *("REMOVE", "REMOVE_BY_FORCE", "HOLD", "RELEASE", "VACATE"),
)


def test_a_seed_gives_the_same_schedule_in_any_process(simulator):
    worlds = {seed: simulator.run(seed) for seed in range(10)}
    seed = max(worlds, key=lambda seed: len(worlds[seed].trace))
    support = Path(fault_simulation.__file__).parent.parent
    replay = subprocess.run(
        [sys.executable, "-m", "fault_simulation", str(seed)],
        env=os.environ | {"PYTHONPATH": str(support), "PYTHONHASHSEED": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert replay.stdout == worlds[seed].trace_text() + "\n"


def send_before_committing(patch):
    def flush(pump, real=Pump.flush):
        actions, pump._effects.actions = pump._effects.actions, []
        for action in actions:
            pump._carry_out(action)
        real(pump)

    patch(Pump, "flush", flush)


def give_up_before_the_job_is_killed(patch):
    patch(leases, "give_up_seconds", lambda lease: lease + 1)


def kill_without_allowing_for_renewals(patch):
    patch(leases, "kill_seconds", lambda lease: lease)


def count_the_result_of_a_stopped_run(patch):
    def on_ended(self, job, run, ended, now, real=Runs.on_ended):
        if run.stopping and run.file_key and ended.outputs:
            self._outbox.result(job, [], Outputs(run_id=run.id))
        real(self, job, run, ended, now)

    patch(Runs, "on_ended", on_ended)


def trust_that_a_dead_shadow_wrote_nothing(patch):
    patch(Outbox, "on_shadow_gone", lambda *_: None)


def keep_what_old_runs_have_staged(patch):
    patch(Outbox, "discard", lambda *_: None)


def honour_a_ticket_twice(patch):
    patch(Tickets, "redeem", lambda _self, _schedd, ticket: Match.FromString(ticket.match))


def carve_without_subtracting(patch):
    patch(Slots, "_change_free", lambda *_: None)


@pytest.mark.parametrize(
    ("mistake", "finding"),
    [
        (send_before_committing, "."),
        (give_up_before_the_job_is_killed, "runs twice at once|rerun for no reason"),
        (kill_without_allowing_for_renewals, "rerun for no reason"),
        (count_the_result_of_a_stopped_run, "outputs"),
        (trust_that_a_dead_shadow_wrote_nothing, "has not one|outputs|logs? disagree"),
        (keep_what_old_runs_have_staged, "leaks staged outputs"),
        (honour_a_ticket_twice, "two claims"),
        (carve_without_subtracting, "over-committed"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_simulation_finds_a_deliberate_mistake(simulator, monkeypatch, mistake, finding):
    mistake(monkeypatch.setattr)
    with pytest.raises(BrokenRuleError, match=rf"^seed \d+: .*({finding})"):
        for seed in range(PARTS * SCHEDULES_PER_PART):
            simulator.run(seed)
