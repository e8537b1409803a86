import random

import msgpack
import pytest
from random_ads import NAMES, AdMaker

from classad import ClassAd, ClassAdException, Value
from classad.chain import child_of
from classad.evaluation import attribute
from classad.folded import Folder, unfolded
from classad.index.columns import Columns
from classad.packing import pack, unpack, unpack_with_form

KEYS = [name.lower() for name in (*NAMES, "Requirements", "Rank", "Absent")]
READINGS = [
    lambda ad, _: [ad.stored(name.upper()) for name in KEYS],
    lambda ad, _: [(name in ad, ad.get(name)) for name in KEYS],
    lambda ad, _: list(child_of(ad, {"A": 7}).stored_under(KEYS[:3])),
    lambda ad, _: [Columns({0: ad}, [0])[key] for key in KEYS],
    lambda ad, _: (len(ad), sorted(unpack(pack(ad.copy())).stored_items())),
    lambda ad, _: sorted(unfolded(ad).stored_items()),
    lambda ad, job: [attribute(ad, name, job) for name in KEYS],
    lambda ad, job: [attribute(job, name, ad) for name in KEYS],
]


@pytest.mark.parametrize("seed", range(20))
def test_a_folded_ad_reads_as_the_whole_one_whatever_was_guessed(monkeypatch, seed):
    monkeypatch.setattr("time.time", lambda: 5)
    rng = random.Random(seed)
    maker, folder = AdMaker(rng), Folder(frozenset(rng.sample(KEYS, 2)))
    likely = frozenset(rng.sample(KEYS, rng.randrange(len(KEYS))))
    for read in READINGS * 2:
        data, job = pack(maker.ad()), maker.ad()
        (ad, form), (whole, its_form) = folder.unpack(data, likely), unpack_with_form(data)
        assert form == its_form
        assert comparable(read(ad, job)) == comparable(read(whole, job))
        assert ad == whole


def comparable(value):
    if isinstance(value, ClassAd):
        return sorted(map(comparable, value.stored_items()))
    return list(map(comparable, value)) if isinstance(value, list | tuple) else repr(value)


def folded(*values):
    folder, likely = Folder(frozenset()), frozenset("ab")
    folder.unpack(msgpack.packb(["A\0B\0C", 1, 2, 3]), likely)
    return folder.unpack(msgpack.packb(list(values)), likely)[0]


@pytest.mark.parametrize("values", [[], [[1]], ["A\0B\0C", 1, 2], ["A\0B\0C", 1, None, 3]])
def test_a_malformed_ad_is_refused(values):
    with pytest.raises(ClassAdException):
        folded(*values)


def test_a_malformed_value_that_was_left_packed_is_an_error():
    assert folded("A\0B\0C", 1, 2, [3]) == ClassAd({"A": 1, "B": 2, "C": Value.Error})
