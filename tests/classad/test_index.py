import operator
import random
from math import inf, isnan
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_ads import AdMaker

from classad import ClassAd, ExprTree
from classad.evaluation import attribute
from classad.index import AdIndex, Limits, Probe, Ranking, Side, Term, select
from classad.index.bits import bits_of, lowest, positions, without
from classad.index.scale import Scale
from negotiator.reference import accepts

BOTH_WAYS = [Term(ExprTree("MY.Requirements"), side) for side in Side]
NO_SHORT_CUTS = Limits(few_members=0, few_groups=0)
LIMITS = [
    NO_SHORT_CUTS,
    Limits(few_members=0),
    Limits(few_members=2, few_groups=1, groupings=2, cache_bytes=10_000),
]


def indexed(ads, limits=NO_SHORT_CUTS):
    index = AdIndex(limits)
    for position, ad in enumerate(ads):
        index.put(position, ad)
    return index


def matches(probe):
    return sorted(positions(select(probe, BOTH_WAYS, bits_of(probe.index.ads)).satisfying))


def plain_matches(probe):
    ads = probe.index.ads
    return sorted(at for at, ad in ads.items() if accepts(ad, probe.ad) and accepts(probe.ad, ad))


def plain_best(probe, side, default):
    def rank(ad):
        my, target = (probe.ad, ad) if side is Side.PROBE else (ad, probe.ad)
        value = attribute(my, "Rank", target)
        return float(value) if isinstance(value, int | float) and not isnan(value) else default

    ranks = {position: rank(ad) for position, ad in probe.index.ads.items()}
    return bits_of([position for position in ranks if ranks[position] == max(ranks.values())])


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32), st.sampled_from(LIMITS))
def test_the_index_agrees_with_a_plain_loop_while_ads_and_the_time_change(seed, limits):
    rng = random.Random(seed)
    members, others = AdMaker(rng), AdMaker(rng)
    index = indexed([members.ad() for _ in range(20)], limits)
    probes = [Probe(index, others.ad()) for _ in range(4)]
    for now in range(4):
        with patch("time.time", return_value=now):
            for probe in probes:
                assert matches(probe) == plain_matches(probe)
                for side, default in ((Side.PROBE, 0), (Side.MEMBER, -inf)):
                    ranking = Ranking(probe, Term(ExprTree("MY.Rank"), side), default == 0)
                    assert ranking.best(bits_of(index.ads)) == plain_best(probe, side, default)
        for position in rng.sample(range(24), 6):
            if position not in index.ads:
                index.put(position, rng.choice([members, others]).ad())
            elif rng.random() < 0.3:
                index.discard(position)
            else:
                index.put(position, members.changed(index.ads[position]))


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32))
def test_a_member_that_is_ruled_out_stays_so_whatever_the_changing_attributes_become(seed):
    rng = random.Random(seed)
    maker = AdMaker(rng)
    index = indexed([maker.ad() for _ in range(20)])
    probe = Probe(index, maker.ad())
    with patch("time.time", return_value=0):
        _, possible = select(probe, BOTH_WAYS, bits_of(index.ads), {"cpus", "memory"})
        for amount in (0, 1, 2, 4096):
            for position, ad in list(index.ads.items()):
                index.put(position, ClassAd({**ad, "Cpus": amount, "Memory": amount}))
            assert set(plain_matches(probe)) <= set(positions(possible))


@pytest.mark.parametrize(
    ("job", "members", "expected"),
    [
        ("Requirements = TARGET.X || true", ["X = error", "X = undefined", "X = false"], [1, 2]),
        ("Requirements = !(TARGET.X > 1)", ["X = 1", "X = 2", 'X = "a"', ""], [0]),
        ("Requirements = TARGET.X && true", ["X = 2", "X = 0", 'X = "a"', "X = relTime(5)"], [0]),
        ("Requirements = TARGET.X", ["X = relTime(5)", "X = 0.5"], [1]),
        ("Requirements = TARGET.X =?= 1", ["X = 1.0", "X = true", "X = 1"], [2]),
        ('Requirements = TARGET.X =?= "a"', ['X = "A"', 'X = "a"'], [1]),
        ('Requirements = TARGET.X == "a"', ['X = "A"', 'x = "a"', 'X = "b"'], [0, 1]),
        ("Requirements = X =?= undefined", ["X = 1", "", "X = undefined"], [1, 2]),
        ("Requirements = TARGET.X > 9007199254740992", ["X = 9007199254740993", "X = 1"], [0]),
        ('Requirements = TARGET.X < "b"', ['X = "A"', 'X = "c"', "X = 1"], [0]),
        (
            "Requirements = TARGET.X; Y = TARGET.Z > 1",
            ["X = TARGET.Y; Z = 1", "X = TARGET.Y; Z = 2"],
            [1],
        ),
        ('Requirements = eval("TARGET.X")', ["X = false", "X = true"], [1]),
        ("Requirements = TARGET.X && isUndefined(Requirements)", ["X = true", "X = false"], [0]),
        (
            "Requirements = true",
            ["Requirements = S; S = isUndefined(T) && true; T = isUndefined(T) && true"],
            [0],
        ),
    ],
)
def test_the_traps_of_the_language(job, members, expected):
    ads = [ClassAd({"Requirements": True, **ClassAd(f"[{text}]")}) for text in members]
    probe = Probe(indexed(ads), ClassAd(f"[{job}]"))
    assert matches(probe) == plain_matches(probe) == expected


def test_probes_share_a_clause_only_if_they_agree_on_what_it_reads_through_a_member():
    index = indexed([ClassAd("[Requirements = true; Fits = TARGET.Size < 5]")] * 3)
    small, large = (ClassAd(f"[Requirements = TARGET.Fits; Size = {n}]") for n in (1, 9))
    assert (matches(Probe(index, small)), matches(Probe(index, large))) == ([0, 1, 2], [])


def test_random_is_drawn_for_each_member():
    index = indexed([ClassAd("[Requirements = random(2) == 0]")] * 200)
    assert 0 < len(matches(Probe(index, ClassAd("[Requirements = true]")))) < 200


def machines(count):
    policy = ExprTree("TARGET.Hours <= MY.HoursLeft && TARGET.RequestDisk <= MY.Disk")
    common = {"Requirements": ExprTree("START"), "Start": policy}
    return [
        ClassAd({**common, "Site": f"s{n % 10}", "HoursLeft": n % 7, "Disk": 7 * n % count})
        for n in range(count)
    ]


def job(number):
    needs = f'TARGET.Site == "s{number % 10}" && TARGET.Disk >= RequestDisk'
    return ClassAd(f"[Requirements = {needs}; Hours = {number % 3}; RequestDisk = {number}]")


def test_work_grows_with_the_sum_of_members_and_probes_and_not_their_product():
    index = indexed(machines(2000), Limits())
    probes = [Probe(index, job(number)) for number in range(200)]
    found = [matches(probe) for probe in probes]
    assert index.evaluations < 2000 + 4 * 200
    assert found[::40] == [plain_matches(probe) for probe in probes[::40]]

    index.evaluations = 0
    index.put(5, ClassAd({**index.ads[5], "Disk": 10**6}))
    index.put(6, ClassAd({**index.ads[6], "Unread": 1}))
    assert 5 in matches(probes[195])
    assert index.evaluations <= 4


def test_what_is_kept_does_not_grow_while_a_member_keeps_changing():
    index = indexed(machines(10))
    probe = Probe(index, job(3))
    for disk in range(3000):
        index.put(3, ClassAd({**index.ads[3], "Disk": disk}))
        assert (3 in matches(probe)) == (disk >= 3)
    assert len(index.grouping(frozenset({"disk"}))) < 1100


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(allow_nan=False), min_size=1), st.floats(allow_nan=False))
def test_a_scale_compares_as_floats_do(numbers, other):
    at_once, singly, everyone = Scale(), Scale(), 2 ** len(numbers) - 1
    at_once.update(dict(enumerate(numbers)))
    for position, number in enumerate(numbers):
        singly.update({position: other})
        singly.update({position: number})

    def where(holds, limit):
        return bits_of([at for at, number in enumerate(numbers) if holds(number, limit)])

    for scale in (at_once, singly):
        assert scale.highest(everyone) == where(operator.eq, max(numbers))
        for limit in (other, numbers[0]):
            expected = [where(holds, limit) for holds in (operator.lt, operator.eq, operator.gt)]
            assert list(scale.compare(everyone, limit)) == expected


@pytest.mark.parametrize("count", [1, 31, 32, 33, 500])
def test_sets_of_positions_survive_being_bits(count):
    members = sorted(random.Random(count).sample(range(2000), count), reverse=True)
    assert positions(bits_of(members)) == members
    assert lowest(bits_of(members)) == members[-1]
    assert without(bits_of(members), bits_of([*members[1:], 3000])) == 1 << members[0]


@pytest.mark.parametrize("own", [{}, {"Host": "node1"}])
@pytest.mark.parametrize("subject", ["TARGET.Host", "MY.Host", "Host", 'strcat(Host, "")'])
@pytest.mark.parametrize(
    "call",
    [
        '"^node[0-9]*1$", {}',
        '"DE.$", {}, "i"',
        '"(a*)*b", {}',
        '"é", {}',
        '"(", {}',
        '"1", {}, 2',
    ],
)
def test_a_pattern_is_tried_as_the_evaluator_would(call, subject, own):
    search = ExprTree(f"regexp({call.format(subject)})")
    hosts = ["node1", "Node2", "node11\n", "nodé", "a" * 40, "b" * 300, "", 1, ExprTree("Other")]
    members = [{"Other": "node1"}, *({"Host": host, "Other": "node1"} for host in hosts)]
    for mine, theirs in ((search, True), (True, search)):
        index = indexed([ClassAd(each | {"Requirements": theirs}) for each in members])
        probe = Probe(index, ClassAd(own | {"Requirements": mine}))
        assert matches(probe) == plain_matches(probe)


def test_a_pattern_on_a_name_needs_no_evaluation():
    index = indexed([ClassAd({"Host": f"node{n}", "Requirements": True}) for n in range(100)])
    probe = Probe(index, ClassAd({"Requirements": ExprTree('regexp("7$", TARGET.Host)')}))
    assert matches(probe) == list(range(7, 100, 10))
    assert index.evaluations < 5
