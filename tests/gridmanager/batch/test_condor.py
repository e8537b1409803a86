import pytest
from live_pool import soon
from site_driver import Driver

from gridmanager.batch.adapter import RejectedError, State
from gridmanager.batch.kinds import Access


@pytest.fixture
def site(module_pool, tmp_path):
    wrapper = ["env", f"CONDOR_CONFIG={module_pool.dir}/condor_config"]
    return Driver("condor", Access(tmp_path, wrapper=wrapper))


def test_the_pools_own_ends_are_told_apart_and_nothing_runs_twice(site, module_pool):
    overdue = site.submit("sleep", "300", seconds=1)
    evicted, removed = (site.submit("sleep", "300") for _ in range(2))
    module_pool.run(f"condor_rm {site.report(removed).id}")
    cluster = site.reaches(evicted, State.RUNNING).id
    soon(lambda: module_pool.run(f"condor_q {cluster} -af NumJobStarts").strip() == "1")
    module_pool.run(f"condor_vacate_job {cluster}")
    assert site.end(overdue) == (None, None, "it reached its time limit")
    assert site.end(evicted) == (None, None, "it was evicted")
    assert site.end(removed) == (None, None, "it was removed from the pool's queue")
    site.call("forget", site.tags)
    soon(lambda: not module_pool.run("condor_q -af ClusterId"))


def test_nodes_are_one_cluster_whose_ads_hold_no_secret(site, module_pool):
    wishes = {"nodes": 2, "cpus": 3, "memory_mib": 700, "options": ["hold=true"]}
    tag = site.submit("true", secret="hush-hush", **wishes)
    report = site.report(tag)
    assert report.state is State.HELD
    assert module_pool.run(f"condor_q {report.id} -af RequestCpus RequestMemory") == "3 700\n" * 2
    assert "hush" not in module_pool.run("condor_q -long")
    site.clear()


@pytest.mark.parametrize(
    "wish",
    [
        {"options": ["-bogus"]},
        {"options": ["-append", "rank = ((("]},
        {"options": ["-name", "other"]},
        {"project": "a\nqueue"},
        {"queue": "long"},
    ],
    ids=str,
)
def test_what_the_pool_will_never_take_is_rejected(site, wish):
    with pytest.raises(RejectedError):
        site.submit("true", **wish)
    assert not list(site.access.folder.iterdir())
