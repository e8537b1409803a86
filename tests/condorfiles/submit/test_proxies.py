"""Which X.509 proxy a job takes along, and what its ad says of it."""

import pytest
from proxies import LATE, SUBJECT, proxy_text

from classad import Value
from condorfiles.submit import SubmitError
from condorfiles.submit.recipes import Recipe


def test_a_named_proxy_is_in_the_jobs_folder_and_stands_for_its_user(desk):
    path = desk.write("run/proxy", proxy_text())
    desk.environ["X509_USER_PROXY"] = "other"
    job = desk.job("initialdir = run\nx509userproxy = proxy\nuse_x509userproxy = true")
    names = ("x509userproxy", "x509userproxysubject", "x509UserProxyExpiration")
    assert ([job[name] for name in names], desk.warnings) == ([str(path), SUBJECT, LATE], [])


def test_the_usual_proxy_is_named_by_the_environment_or_else_by_the_uid(desk):
    job = desk.job("use_x509userproxy = true", dry_run=True, uid=2**31)
    assert job["x509userproxy"] == "/tmp/x509up_u2147483648"
    desk.environ["X509_USER_PROXY"] = path = str(desk.write("proxy", proxy_text()))
    assert desk.job("use_x509userproxy = true")["x509userproxy"] == path
    assert "x509userproxy" not in desk.job("use_x509userproxy = false")


@pytest.mark.parametrize("line", ["x509userproxy = absent", '+x509userproxy = "absent"'])
def test_a_missing_proxy_is_refused(desk, line):
    with pytest.raises(SubmitError, match=r"a.sub:2: .*can't read the proxy .*absent: No such"):
        desk.job(line)


def test_a_useless_proxy_gets_a_warning_and_no_other_proxys_facts(desk):
    desk.write("old", proxy_text(expiration=1000))
    desk.write("junk", "text")
    old, junk = desk.jobs("x509userproxy = old\nqueue\nx509userproxy = junk\nqueue")
    assert [job["x509UserProxyExpiration"] for job in (old, junk)] == [1000, Value.Undefined]
    assert "old has expired" in desk.warnings[0]
    assert "junk holds no certificate" in desk.warnings[1]


def test_jobs_that_the_schedd_makes_later_have_the_same_proxy(desk):
    desk.environ["X509_USER_PROXY"] = str(path := desk.write("proxy", proxy_text()))
    [cluster] = desk.clusters("use_x509userproxy = true\nmax_idle = 1\nqueue 2")
    [recipe] = cluster.recipes
    path.unlink()
    assert not [name for name in Recipe(recipe).own_attributes(cluster.id, 1) if "x509" in name]
    assert cluster.ad["x509userproxysubject"] == SUBJECT
