"""What the dashboard works out, with no pool."""

from types import SimpleNamespace

import pytest

from kuntur.cli.priority_table import Record
from kuntur.dashboard.job import describe
from kuntur.dashboard.machines import Machines
from kuntur.dashboard.queue import Queue, reasons
from kuntur.dashboard.schedds import ABSENCE_SECONDS, MOST_SCHEDDS, Schedds
from kuntur.dashboard.shares import shares
from kuntur.dashboard.use import Curve, Use, past_use
from kuntur.dashboard.values import listed, text
from kuntur.watch.pacing import TIME_SHARE, Pace
from kuntur.watch.progress import COLUMNS, Jobs
from kuntur.watch.tracker import Waiting

NOBODY = Record(*[0] * len(Record._fields))._replace(Priority=1, Ceiling=-1)


def group(name, own, whole, surplus="no"):
    quotas = {"EffectiveQuota": own, "SubtreeQuota": whole, "SurplusPolicy": surplus}
    return NOBODY._replace(Name=name, IsAccountingGroup=True, **quotas)


def user(name, wanted, within="<none>", **more):
    return NOBODY._replace(Name=f"{name}@x", Requested=wanted, AccountingGroup=within, **more)


def targets(*records):
    return {share["name"]: share["target"] for share in shares(records)}


def test_targets_follow_priorities_and_what_one_cannot_use_goes_to_the_others():
    users = user("a", 500), user("b", 500, Priority=2), user("c", 10), user("idle", 0)
    assert targets(group("<none>", 100, 100), *users) == {"a": 60, "b": 30, "c": 10}
    users = user("a", 500, Ceiling=20), user("b", 500, Priority=1e6, Floor=30), user("c", 500)
    assert targets(group("<none>", 100, 100), *users) == {"a": 20, "b": 30, "c": 50}
    assert targets(group("<none>", 0, 0), user("a", 5)) == {"a": 0}


@pytest.mark.parametrize(("surplus", "expected"), [("no", 30), ("byquota", 55)])
def test_targets_keep_to_quotas_and_surplus_stays_within_the_parent(surplus, expected):
    groups = group("<none>", 40, 100), group("p", 0, 60), group("p.a", 30, 30, surplus)
    users = user("a", 500, "p.a"), user("b", 5, "p.b"), user("c", 10)
    assert targets(*groups, group("p.b", 30, 30), *users) == {"a": expected, "b": 5, "c": 10}


def test_use_joins_the_past_to_the_samples_and_has_gaps_where_nothing_is_known():
    ended, running, manager = [4, 5, 10, 20, 2, 1], [2, 5, 20, 0, 1, 1], [2, 7, 10, 0, 1, 1]
    use = Use(50)
    use.set_past(past_use([ended, running, manager], now=52), since=5)
    use.note(50, busy=6, total=8)
    use.note_gap(70)
    use.note(80, busy=7, total=8)
    series = use.series(100, now=99.5)
    moments = (2, 7, 15, 25, 40, 51, 75, 99)
    assert [series["busy"][at] for at in moments] == [None, 0, 2, 3, 1, 6, None, 7]
    assert [series["total"][at] for at in (40, 60, 75)] == [None, 8, None]


def test_a_curve_stays_bounded_and_keeps_its_area():
    curve = Curve()
    for second in range(60_000):
        curve.step(second, second % 2)
    assert len(curve._times) <= 20_000 and curve.between(0, 60_000) == 30_000


def test_a_machine_sums_its_slots_whatever_their_ads_hold():
    def slot(state, cpus):
        return ["m", "slot@m", state, "Idle", cpus, 100, *[None] * 5]

    slots = slot("Unclaimed", 2), slot("Claimed", 3), slot("Drained", 1), slot([], float("nan"))
    machines = Machines.of(slots)
    assert machines.totals["cpus"] == {"busy": 3, "free": 2, "closed": 1}
    assert machines.detail("m")["list"]["count"] == 4 and machines.detail("other") is None


def held(reason, count, owner="optics"):
    return Waiting(Jobs.of([1, 0, 5, owner, *[None] * len(COLUMNS)], count), reason, False, 13)


def test_reasons_that_differ_only_in_paths_and_numbers_are_one():
    waiting = [held("no /a/1.dat", 2), held("by user", 3), held("no /b/22.dat", 2)]
    found = [each.as_json() for each in reasons(waiting)]
    assert [(each["count"], each["varies"]) for each in found] == [(4, True), (3, False)]


def test_the_reasons_of_several_schedds_are_joined():
    one = Queue({"held": 5}, [], [], reasons([held("no /a", 2), held("by user", 3)], "one"))
    two = Queue({"held": 4}, [], [], reasons([held("no /b", 4, "ann")], "two"))
    whole = Queue.joined([one, two])
    first = whole.held[0].as_json()
    assert (first["count"], first["owners"], first["varies"]) == (6, ["ann", "optics"], True)
    assert (first["reason"], first["schedd"], whole.totals) == ("no /a", "one", {"held": 9})
    assert one.held[1].owners.total() == 2


def test_the_pasts_of_several_schedds_add_up():
    use = Use(50)
    for schedd, since in (("one", 5), ("two", 12), ("two", 12)):
        use.set_past(past_use([[4, 5, 10, 20, 2, 1]], now=52), since, schedd)
    assert [use.series(100, now=99.5)["busy"][at] for at in (7, 15)] == [None, 4]


def test_schedds_are_followed_as_they_come_and_go_up_to_a_bound():
    schedds = Schedds(None, None, Use(0), (threads := []).append)

    def followed(names, now):
        schedds.note_listed(names, "", now)
        return [each.name for each in schedds.readers]

    assert followed(["b", "a"], 0) == followed(["b"], 10) == ["a", "b"] and len(threads) == 2
    assert followed(["b"], ABSENCE_SECONDS) == ["b"]
    many = [f"c{number}" for number in range(MOST_SCHEDDS)]
    assert len(followed(many, ABSENCE_SECONDS)) == MOST_SCHEDDS and schedds.left_out == 1


def test_a_schedd_that_is_named_is_the_only_one():
    schedds = Schedds(None, "chosen", Use(0), lambda _task: None)
    schedds.begin(SimpleNamespace(knows_of=lambda _role: True))
    schedds.look_for_others(None)
    assert [each.name for each in schedds.readers] == ["chosen"]


def test_a_timeline_has_the_last_run_and_use_stands_against_the_request():
    ad = {"JobStatus": 4, "QDate": 100, "JobCurrentStartDate": 130, "ExitCode": 3}
    ad |= {"JobCurrentStartExecutingDate": 135, "EnteredCurrentStatus": 200}
    ad |= {"RequestCpus": 4, "CpusUsage": 1.5, "RequestMemory": 1024}
    job = describe(ad, now=999)
    phases = [(phase["stage"], phase["seconds"]) for phase in job["timeline"]]
    assert phases == [("idle", 30), ("later", 5), ("running", 65), ("failed", None)]
    assert [(each["used"], each["asked"]) for each in job["use"]] == [(1.5, 4), (None, 1024)]


def test_lists_and_texts_are_bounded():
    items = [{"name": f"Node{n}"} for n in range(1000)]
    assert listed(items, 2, "node99") == {"items": [items[99], items[990]], "count": 11}
    assert len(text("x" * 10**6)) < 500 and text("a\u202e\udcff").isprintable()


def test_slow_queries_are_spaced_out_but_one_alone_is_not():
    pace = Pace(2)
    assert [pace.pause_after(seconds) for seconds in (20, 0.01, 1)] == [2, 2, 2]
    assert 1 / (1 + pace.pause_after(1)) == pytest.approx(TIME_SHARE)
