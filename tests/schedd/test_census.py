"""The census's rows, each of which stands for like jobs."""

from desk import Desk

from schedd.census import census
from schedd.job_pages import job_pages


def rows(desk, ids, *names, why="no machine fits"):
    pages = job_pages([[desk.job(each) for each in ids]])
    ads = filter(None, census(pages, lambda jobs: [(why, False)] * len(jobs)))
    return [tuple(ad.get(name) for name in names) for ad in ads]


def test_failed_jobs_that_stay_in_the_queue_are_apart_from_those_that_succeeded(tmp_path):
    desk = Desk(tmp_path)
    ids = desk.submit(4, LeaveJobInQueue="true")
    desk.match(ids[0])
    for job, code in zip(ids, (0, 3, 0, 4), strict=True):
        desk.exit(job, code)
    assert rows(desk, ids, "JobStatus", "ExitCode", "JobsAlike") == [(4, 0, 2), (4, 3, 2)]


def test_a_reason_that_quotes_a_url_has_no_secret(tmp_path):
    desk, url = Desk(tmp_path), "https://ann:hush@example.org/data"
    desk.configure_schedd("SHARED_POOL = true")
    ids = desk.submit(TransferInput=f'"{url}"')
    shown = rows(desk, ids, "IdleReason", why=f"no machine has {url}")
    assert shown == [("no machine has https://***@example.org/data",)]
