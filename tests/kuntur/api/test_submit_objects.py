"""Submit and param, which need no pool."""

import copy
import pickle
from pathlib import Path

import pytest

import classad
import kuntur
from kuntur import Submit


def test_it_is_a_mapping_that_ignores_case():
    job = Submit(
        {"Executable": Path("/bin/true"), "+Foo": 1, "hold": True}, b="x$(MY.Foo)$(Process)"
    )
    assert dict(job) == {
        "Executable": "/bin/true",
        "MY.Foo": "1",
        "hold": "True",
        "b": "x$(MY.Foo)$(Process)",
    }
    assert job["my.foo"] == job["+FOO"] == "1"
    assert job.expand("b") == "x10"
    del job["B"], job["hold"]
    assert str(job) == "Executable = /bin/true\nMY.Foo = 1\nqueue\n"
    with pytest.raises(KeyError):
        job.expand("b")


def test_text_is_read_up_to_its_queue_statement(caplog):
    job = Submit("a = 1\nif true\na = $(a) 2\nendif\nqueue 2 x,y from (\n1 2\n3 4 5\n)\nb = 3")
    assert dict(job) == {"a": "1 2"}
    assert job.getQArgs() == "2 x,y from ("
    assert "Submit:9: a Submit ends at its first queue statement" in caplog.text
    for same in (job, copy.copy(job), pickle.loads(pickle.dumps(job)), Submit(str(job))):
        assert list(same.itemdata()) == [{"x": "1", "y": "2"}, {"x": "3", "y": "4 5"}]
    assert list(job.itemdata("in a,b")) == [{"Item": "a"}, {"Item": "b"}]
    job.setQArgs("queue 3")
    assert (job.getQArgs(), job.itemdata()) == ("3", None)


def test_a_copy_changes_on_its_own():
    job = Submit(a="1")
    copy.copy(job)["a"] = "2"
    assert job["a"] == "1"


@pytest.mark.parametrize("value", ["x\ny = 1", "x\\", "a\n@end\nb", "a\\\nb"])
def test_no_value_spills_into_the_next_command(value):
    again = Submit(str(Submit(a=value, b="2")))
    assert {key: again.expand(key) for key in again} == {"a": value, "b": "2"}


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ("a = 1\njunk", ValueError, "Submit:2: 'junk' is neither"),
        ({"queue": "3"}, ValueError, "setQArgs"),
        ({"a b": "1"}, kuntur.HTCondorException, "can't be a command's name"),
        ({"a": None}, TypeError, "a takes a string"),
        ({1: "a"}, TypeError, "name is a string"),
        (["a"], TypeError, "input must be"),
    ],
)
def test_mistakes_are_named(given, error, message):
    with pytest.raises(error, match=message):
        Submit(given)


def test_ads_and_expressions_are_values():
    job = Submit({"+A": classad.ClassAd({"x": 1}), "+B": classad.ExprTree("a+1")})
    assert (job["+A"], job["+B"]) == ("[ x = 1 ]", "a + 1")


def test_there_are_no_credentials_to_issue():
    assert Submit().issue_credentials() is None
    with pytest.raises(kuntur.UnsupportedError):
        Submit(use_oauth_services="box").issue_credentials()


def test_param_has_typed_values_and_follows_the_environment(tmp_path, monkeypatch):
    (tmp_path / "config").write_text("MINE = a $(COLLECTOR_PORT)\nSHARED_POOL = no\n")
    assert "MINE" not in kuntur.param
    monkeypatch.setenv("CONDOR_CONFIG", str(tmp_path / "config"))
    monkeypatch.setenv("_condor_collector_port", "2 * 3")
    assert [kuntur.param[name] for name in ("mine", "COLLECTOR_PORT")] == ["a 2 * 3", 6]
    assert kuntur.param["SHARED_POOL"] is False
    assert dict(kuntur.param)["MINE"] == "a 2 * 3"

    kuntur.param["Collector_Port"] = "7"
    assert kuntur.param["MINE"] == "a 7"
    del kuntur.param["MINE"]
    assert kuntur.param.get("MINE") is None
    kuntur.reload_config()
    assert kuntur.param["MINE"] == "a 2 * 3"


def test_expand_answers_as_for_the_first_job():
    assert Submit(log="$(Cluster).$(ClusterId).$(Process)").expand("log") == "1.1.0"
