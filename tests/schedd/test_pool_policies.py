"""Each of the pool's own job policies, from the config to the job's event log."""

import pytest
from desk import Desk
from pool_harness import Event, parse_events

from daemoncore.wire.run_pb2 import RunEnded

# The event, and what the job must have and the condition must be for the policy to bring it about.
HOLD = Event.HELD, {}, "JobStatus == 2"
RELEASE = Event.RELEASED, {"OnExitHold": "true"}, "true"
REMOVE = Event.ABORTED, {}, "JobStatus == 2"
VACATE = Event.EVICTED, {}, "NumJobStarts == 1"
EXIT_HOLD = Event.HELD, {}, "ExitCode == 1"
EXIT_AGAIN = Event.EVICTED, {}, "ExitCode == 0"


@pytest.fixture
def logged(tmp_path_factory):
    """The texts of one kind of event, of a job that exits with 1 unless it is stopped."""

    def logged(settings, event, own):
        desk = Desk(tmp_path_factory.mktemp("desk"))
        desk.configure_schedd(settings)
        desk.match(*desk.submit(**own))
        [run] = desk.begun
        if run in desk.stops:
            desk.end(run, RunEnded.STOPPED, reason=desk.stops[run].reason)
        else:
            desk.end(run, exit_code=1)
        return [text for kind, _, text in parse_events(desk.log) if kind == event]

    return logged


@pytest.mark.parametrize(
    ("knob", "reason", "case"),
    [
        ("SYSTEM_PERIODIC_HOLD", "SYSTEM_PERIODIC_HOLD_REASON", HOLD),
        ("SYSTEM_PERIODIC_RELEASE", "SYSTEM_PERIODIC_RELEASE_REASON", RELEASE),
        ("SYSTEM_PERIODIC_REMOVE", "SYSTEM_PERIODIC_REMOVE_REASON", REMOVE),
        ("SYSTEM_PERIODIC_VACATE", "SYSTEM_PERIODIC_VACATE_REASON", VACATE),
        ("SYSTEM_ON_EXIT_HOLD", "SYSTEM_ON_EXIT_HOLD_REASON", EXIT_HOLD),
        ("SYSTEM_ON_EXIT_REMOVE", "SYSTEM_ON_EXIT_REMOVE_REASON", EXIT_AGAIN),
    ],
)
def test_a_policy_acts_and_gives_its_reason(logged, knob, reason, case):
    event, own, condition = case
    why = f'{reason} = strcat("because of ", Owner)'
    assert logged(why, event, own) == []
    [text] = logged(f"{knob} = {condition}\n{why}", event, own)
    assert "because of ann" in text


@pytest.mark.parametrize(
    ("names", "knob", "case"),
    [
        ("SYSTEM_PERIODIC_HOLD_NAMES", "SYSTEM_PERIODIC_HOLD_Mine", HOLD),
        ("SYSTEM_PERIODIC_RELEASE_NAMES", "SYSTEM_PERIODIC_RELEASE_Mine", RELEASE),
        ("SYSTEM_PERIODIC_REMOVE_NAMES", "SYSTEM_PERIODIC_REMOVE_Mine", REMOVE),
        ("SYSTEM_PERIODIC_VACATE_NAMES", "SYSTEM_PERIODIC_VACATE_Mine", VACATE),
        ("SYSTEM_ON_EXIT_HOLD_NAMES", "SYSTEM_ON_EXIT_HOLD_Mine", EXIT_HOLD),
        ("SYSTEM_ON_EXIT_REMOVE_NAMES", "SYSTEM_ON_EXIT_REMOVE_Mine", EXIT_AGAIN),
    ],
)
def test_a_named_policy_acts_only_when_it_is_listed(logged, names, knob, case):
    event, own, condition = case
    policy = f'{knob} = {condition}\n{knob}_REASON = "by name"'
    assert logged(policy, event, own) == []
    [text] = logged(f"{policy}\n{names} = Mine", event, own)
    assert "by name" in text


@pytest.mark.parametrize(
    "settings",
    [
        "SYSTEM_PERIODIC_HOLD = JobStatus == 2\nSYSTEM_PERIODIC_HOLD_SUBCODE = 40 + RequestCpus",
        "SYSTEM_ON_EXIT_HOLD = true\nSYSTEM_ON_EXIT_HOLD_SUBCODE = 40 + ExitCode",
    ],
)
def test_a_hold_has_its_subcode(logged, settings):
    [text] = logged(settings, Event.HELD, {})
    assert "Code 26 Subcode 41" in text
