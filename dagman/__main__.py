"""The program of a manager job, as condor_submit_dag describes it."""

import gc
import logging
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from classad import ClassAd, parseOne, quote
from condorfiles.errors import FileError
from condorfiles.text import read_text
from condorfiles.user_maps import load_user_maps
from daemoncore.clients.session import Session
from daemoncore.clients.tolerant_config import tolerant_config
from daemoncore.errors import PoolError
from daemoncore.logs import OneLine
from daemoncore.wire.channel import wire_text
from daemoncore.wire.common_pb2 import JobId
from daemoncore.wire.queue_pb2 import Assignment, Selection
from dagman import launch
from dagman.journal import Journal
from dagman.manager import Interrupted, Manager
from dagman.options import Options, from_arguments
from dagman.paths import Paths
from dagman.wakeups import Wakeups

_log = logging.getLogger("dagman")


def main() -> int:
    wakeups = Wakeups()
    try:
        options, files = from_arguments(sys.argv[1:])
        job = parseOne(read_text(os.environ["_CONDOR_JOB_AD"]))
    except (ValueError, KeyError):
        sys.exit("This program runs as a job. Start a DAG with condor_submit_dag.")
    paths = Paths.of(files, os.getcwd())
    story = Path(os.environ.get("_CONDOR_DAGMAN_LOG", paths.story))
    try:
        _open_story(story)
        _log.info("Job %s.%s runs %s.", job["ClusterId"], job["ProcId"], ", ".join(files))
        exit_code = _manage(files, options, job, paths, wakeups)
    except Interrupted:
        _log.info("Stopping for now. The nodes' jobs go on, and so will the DAG.")
        return _die_of(signal.SIGTERM)
    except (FileError, OSError) as error:
        _log.error("%s", error)
        return _ask_for_hold(job, f"{str(error).rstrip('.')}.")
    except Exception:  # Held, it loses nothing. Restarted, it might fail for ever.
        _log.exception("DAGMan has a bug.")
        return _ask_for_hold(job, f"it has a bug, which {story} shows.")
    _log.info("EXITING WITH STATUS %d", exit_code)  # Tools look for these words.
    return exit_code


def _manage(
    files: list[str], options: Options, job: ClassAd, paths: Paths, wakeups: Wakeups
) -> int:
    journal = Journal(paths.journal)
    if journal.past.manager == job["GlobalJobId"] and journal.past.exit_code is not None:
        return journal.past.exit_code
    config = tolerant_config("SUBMIT", _log.warning)
    load_user_maps(config, "SUBMIT")
    gc.disable()  # The graph lives to the end.
    plan = launch.load(files, os.getcwd(), options, config, _log.warning)
    manager = Manager(plan, config, job, journal, wakeups)
    gc.freeze()
    gc.enable()
    return manager.run()


def _open_story(path: Path) -> None:
    handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(OneLine("%(asctime)s %(message)s", "%m/%d/%y %H:%M:%S"))
    logging.basicConfig(level=logging.INFO, handlers=[handler])


def _ask_for_hold(job: ClassAd, why: str) -> int:
    """The reason goes through the schedd, since a full disk takes no more of the story."""
    itself = Selection(jobs=[JobId(cluster=job["ClusterId"], proc=job["ProcId"])])
    reason = Assignment(name=launch.TROUBLE_ATTRIBUTE, expression=quote(wire_text(why)))
    with suppress(PoolError, FileError, OSError):
        Session(tolerant_config("SUBMIT", _log.warning)).schedd().edit([itself], [reason])
    return _die_of(launch.HOLD_SIGNAL)


def _die_of(number: int) -> int:
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    return 128 + number


if __name__ == "__main__":
    sys.exit(main())
