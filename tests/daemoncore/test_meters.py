"""Counting, and what a parent believes of its children's reports."""

import asyncio
import time
from math import inf, nan

import pytest

from daemoncore.metrics.meters import Meters
from daemoncore.metrics.seats import OTHER, SEATS, Seats
from daemoncore.metrics.table import CPU, CYCLES, JOBS, LOOP_LAG, MATCHES, RPC_ERRORS, UP
from daemoncore.wire.lifeline_pb2 import Measures, Sample
from master.metrics.exposition import render


def test_a_report_has_only_what_is_new_and_the_parent_keeps_the_sum():
    async def scenario():
        child, parent = Meters("negotiator"), Meters("master")
        await child.report()
        for seconds in (0.005, 0.006, 1000):
            MATCHES.add(2)
            CYCLES.observe(seconds)
            parent.take(await child.report())
        return render(await parent.measure()).decode()

    page = asyncio.run(scenario())
    assert 'kuntur_matches_total{daemon="negotiator"} 6.0' in page
    name = "kuntur_negotiation_cycle_seconds"
    for bound, count in {"0.0025": 0, "0.005": 1, "0.01": 2, "60.0": 2, "+Inf": 3}.items():
        assert f'{name}_bucket{{daemon="negotiator",le="{bound}"}} {count}.0' in page
    assert 'kuntur_negotiation_cycle_seconds_sum{daemon="negotiator"} 1000.011' in page


def taken_from_a_shadow(*samples):
    meters = Meters("schedd")
    meters.take_from_user("shadow", Measures(samples=samples))
    numbers = asyncio.run(meters.measure())
    return {series: values for series, values in numbers.items() if series[1] != "schedd"}


@pytest.mark.parametrize(
    "sample",
    [
        Sample(name="kuntur_invented", numbers=[1]),
        Sample(name=UP.name, numbers=[1]),
        Sample(name=MATCHES.name, numbers=[1]),
        Sample(name=RPC_ERRORS.name, labels=["invented"], numbers=[1]),
        Sample(name=RPC_ERRORS.name, numbers=[1]),
        Sample(name=LOOP_LAG.name, numbers=[1]),
        *(Sample(name=CPU.name, numbers=[number]) for number in (nan, inf, -1, 1e18)),
    ],
)
def test_a_users_process_adds_no_series_and_spoils_no_total(sample):
    assert taken_from_a_shadow(sample) == {}


def test_a_users_process_counts_only_under_its_own_role():
    sample = Sample(name=RPC_ERRORS.name, daemon="master", labels=["internal"], numbers=[2])
    assert taken_from_a_shadow(sample) == {(RPC_ERRORS, "shadow", ("internal",)): [2]}


def test_a_broken_gauge_costs_only_itself(caplog):
    meters = Meters("schedd")
    meters.sources += [lambda: [1 / 0], lambda: [JOBS.at(2, "idle"), None, JOBS.at(3, "idle")]]
    assert asyncio.run(meters.measure())[JOBS, "schedd", ("idle",)] == [5]
    assert "ZeroDivisionError" in caplog.text


def test_a_blocked_loop_shows_as_lag():
    async def scenario():
        meters = Meters("schedd")
        await meters.report()
        time.sleep(0.7)  # The probe's timer is due after 0.5 s.
        return (await meters.measure())[LOOP_LAG, "schedd", ()]

    assert asyncio.run(scenario())[-1] >= 0.2


def test_new_names_get_no_seat_until_the_hour_is_over():
    now = 0
    seats = Seats(lambda: now)
    seats.assign({f"user{weight}": weight for weight in range(2 * SEATS)})
    assert [seats.label(f"user{n}") for n in (SEATS - 1, SEATS)] == [OTHER, f"user{SEATS}"]
    seats.assign({"late": 1000})
    assert seats.label("late") == OTHER
    now = 3600
    seats.assign({"late": 1000})
    assert (seats.label("late"), seats.label(f"user{SEATS}")) == ("late", OTHER)


def test_a_label_is_short_and_printable():
    seats = Seats()
    seats.assign({(name := "a\n\udcff" + "b" * 1000): 1})
    assert seats.label(name) == ("a\\n\\udcff" + "b" * 1000)[:100]
