"""How often a watcher may ask a daemon."""

from daemoncore.clients.session import Session
from daemoncore.errors import UnreachableError

TIME_SHARE = 0.04


class Pace:
    """Keeps the time spent in queries to a small share of all time."""

    def __init__(self, least_seconds: float) -> None:
        self._least_seconds, self._last_seconds = least_seconds, 0.0

    def pause_after(self, seconds: float) -> float:
        """One slow query doesn't count: it may have read the past, or waited out a restart."""
        usual, self._last_seconds = min(seconds, self._last_seconds), seconds
        return max(self._least_seconds, usual / TIME_SHARE - usual)


def check_is_up(session: Session, role: str) -> None:
    """A command would wait for a daemon that is restarting. A watcher says so, and asks again."""
    if session.knows_of(role) and not session.is_up(role):
        raise UnreachableError(f"the {role} is not running. The master is starting it again.")
