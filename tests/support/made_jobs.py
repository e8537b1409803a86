"""A job's ad, as condor_submit makes it."""

from classad.chain import child_of
from condorfiles.config import config_from_text
from condorfiles.submit import Context, Description


def job_ad(commands, folder):
    context = Context(config_from_text("", "SUBMIT"), folder, {}, "ann", print)
    [cluster] = Description.from_text(f"{commands}\nqueue", "job.sub").clusters(context, lambda: 1)
    [own] = cluster.procs
    return child_of(cluster.ad, own)
