"""A job finds its X.509 proxy through X509_USER_PROXY."""

from proxies import proxy_text

REPORT = 'stat -c %a "$X509_USER_PROXY"; dirname "$X509_USER_PROXY"; pwd; cat "$X509_USER_PROXY"'


def test_a_private_copy_is_in_the_sandbox_and_does_not_come_back(module_pool, monkeypatch):
    pool, text = module_pool, proxy_text()
    monkeypatch.setenv("X509_USER_PROXY", str(pool.write("a,b/boxed", text, mode=0o600)))
    pool.submit(REPORT, "use_x509userproxy = true\ngetenv = true\noutput = boxed.out").succeeds()
    mode, folder, sandbox, content = pool.read("boxed.out").split("\n", 3)
    assert (mode, folder, content, pool.read("boxed")) == ("600", sandbox, text, None)
    assert sandbox != str(pool.work)


def test_a_job_in_place_uses_the_file_itself(module_pool):
    pool = module_pool
    path = pool.write("keys/own", proxy_text(), mode=0o600)
    lines = "x509userproxy = keys/own\nshould_transfer_files = NO\noutput = own.out"
    pool.submit(REPORT, lines).succeeds()
    assert pool.lines("own.out")[1] == str(path.parent)


def test_a_spooled_job_keeps_its_copy_and_cannot_name_another_file(module_pool):
    pool, text = module_pool, proxy_text()
    path = pool.write("spooled", text, mode=0o600)
    script = f"""{pool.chirp()} set_job_attr x509userproxy '"other"' || cat "$X509_USER_PROXY" """
    lines = "x509userproxy = spooled\nwant_io_proxy = true\nhold = true\noutput = spooled.out"
    job = pool.run(f"condor_submit -spool -terse {pool.describe('s', script, lines)}").split()[0]
    path.unlink()
    pool.run(f"condor_release {job}")
    pool.run(f"condor_wait -wait 90 jobs.log {job}")
    pool.run(f"condor_transfer_data {job}")
    assert pool.read("spooled.out") == text
