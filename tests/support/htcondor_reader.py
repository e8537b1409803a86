"""Prints the events of each log as HTCondor's own reader gives them. It needs the clients' Python.

Each log is a line of JSON, which keeps 1, 1.0 and true apart.
"""

import json
import os
import sys

os.environ["CONDOR_CONFIG"] = "ONLY_ENV"

import htcondor2  # isort: skip
import classad2


def plain(value):
    if isinstance(value, classad2.ClassAd):
        return {name: plain(value[name]) for name in value}
    if isinstance(value, list):
        return [plain(each) for each in value]
    return value if type(value) in (str, int, float, bool) else {"expression": str(value)}


def described(event):
    fields = {name: plain(event[name]) for name in event}
    return [int(event.type), event.cluster, event.proc, event.timestamp, fields]


for path in sys.argv[1:]:
    events = []
    try:
        events.extend(map(described, htcondor2.JobEventLog(path).events(stop_after=0)))
    except (htcondor2.HTCondorException, UnicodeError) as error:
        events.append(repr(error))
    print(json.dumps(events))
