"""Drives an adapter from plain test code. Each call has a new one, as after a restart."""

import asyncio
import itertools

from live_pool import soon

from gridmanager.batch.adapter import State, Task
from gridmanager.batch.kinds import open_adapter

_numbers = itertools.count()


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


class Driver:
    def __init__(self, kind, access):
        self.kind, self.access = kind, access
        self.tags = []

    def call(self, method, *arguments, **changes):
        adapter = open_adapter(self.kind, self.access._replace(**changes))
        return asyncio.run(getattr(adapter, method)(*arguments))

    def task(self, *command, **fields):
        self.tags.append(f"task-{next(_numbers)}")
        return Task(self.tags[-1], command, **fields)

    def submit(self, *command, **fields):
        self.call("submit", task := self.task(*command, **fields))
        return task.tag

    def shell(self, script, **fields):
        return self.submit("/bin/sh", "-c", script, **fields)

    def report(self, tag):
        return self.call("poll", [tag]).get(tag)

    def reaches(self, tag, state):
        __tracebackhide__ = True
        report = soon(lambda: self.report(tag), lambda r: not r or r.state in (state, State.ENDED))
        assert report and report.state is state, (report, self.call("last_words", tag))
        return report

    def end(self, tag):
        """The exit code, the signal and the reason."""
        report = self.reaches(tag, State.ENDED)
        return report.exit_code, report.exit_signal, report.reason

    def clear(self):
        self.call("cancel", self.tags)
        soon(
            lambda: self.call("poll", self.tags).values(),
            lambda reports: all(report.state is State.ENDED or not report.id for report in reports),
        )
