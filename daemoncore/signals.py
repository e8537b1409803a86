"""How a signal that has ended a process is worded for people."""

import signal


def signal_words(number: int) -> str:
    """The number may come from another machine, and mean nothing here."""
    name = signal.strsignal(number) if 0 < number < signal.NSIG else None
    return f"signal {number} ({name})" if name else f"signal {number}"
