"""The cost of an expression is counted in searches, not in seconds."""

import pytest

from classad import ClassAd, ClassAdException, ExprTree, Value
from classad.chain import child_of
from classad.costly import FAILURES_BEFORE_RATION, forget_outcomes
from classad.patterns import Pattern
from classad.scopes import MAX_WORK
from classad.size import MAX_AD_CHARACTERS, SizeCheck

HOPELESS = r"(a*)*(a*)*(a*)*\1\2\3c"


@pytest.fixture
def budgets(monkeypatch):
    """How much work each search was allowed."""
    seen, search = [], Pattern.is_in

    def counted(pattern, subject, run):
        seen.append(MAX_WORK - run.work)
        return search(pattern, subject, run)

    monkeypatch.setattr(Pattern, "is_in", counted)
    yield seen
    forget_outcomes()


def test_a_hopeless_expression_is_tried_once_for_all_who_share_it(budgets):
    cluster = ClassAd({"p": HOPELESS, "s": "a" * 200, "x": ExprTree("regexp(p, s)")})
    policy = ExprTree("ProcId >= 0 && x")
    assert {policy.eval(child_of(cluster, {"ProcId": n})) for n in range(100)} == {Value.Error}
    assert len(budgets) == 1
    assert policy.eval(child_of(cluster, {"ProcId": 0, "p": "a+"})) is True


def test_ever_new_inputs_get_a_ration_that_harmless_ones_fit_in(budgets):
    expression = ExprTree("regexp(p, strcat(s, ProcId))")
    for number in range(50):
        ad = ClassAd({"p": HOPELESS, "s": "a" * 200, "ProcId": number})
        assert expression.eval(ad) is Value.Error
    assert sum(budgets) < (FAILURES_BEFORE_RATION + 1) * MAX_WORK
    assert expression.eval(ClassAd({"p": "^a+7$", "s": "aa", "ProcId": 7})) is True


def test_inputs_that_have_outrun_the_ration_are_not_tried_again(budgets):
    expression = ExprTree("regexp(p, strcat(s, ClusterId))")
    for number in [*range(5)] * 20:
        ad = ClassAd({"p": HOPELESS, "s": "a" * 200, "ClusterId": number})
        assert expression.eval(ad) is Value.Error
    assert len(budgets) == 5


def test_a_costly_value_is_remembered_only_for_the_same_inputs(budgets):
    expression = ExprTree('regexp("b$", TARGET.s)')
    for ending in "bcbcb":
        assert expression.eval(None, ClassAd({"s": "a" * 50_000 + ending})) is (ending == "b")
    assert len(budgets) == 2


def test_chance_is_never_remembered():
    expression, ad = ExprTree("size(s) + random(1.0)"), ClassAd({"s": "a" * 50_000})
    assert len({expression.eval(ad) for _ in range(5)}) == 5


def test_an_ad_is_measured_with_what_it_inherits_and_without_what_it_replaces():
    bulk = "x" * (MAX_AD_CHARACTERS * 2 // 3)
    parent = ClassAd({"Bulk": bulk})
    SizeCheck().check(parent, ClassAd({"Bulk": bulk}), {"bulk": bulk})
    with pytest.raises(ClassAdException, match="largest attribute is More"):
        SizeCheck().check(parent, ClassAd(), {"More": bulk + "x"})
