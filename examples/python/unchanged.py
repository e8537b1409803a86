"""A program for HTCondor's bindings. After `eval "$(kuntur bindings)"` it uses Kuntur's pool."""

import classad2
import htcondor2

schedd = htcondor2.Schedd()
job = htcondor2.Submit({"executable": "/bin/true", "hold": "true", "+Stage": '"draft"'})
cluster = schedd.submit(job, count=2).cluster()

schedd.edit(f"{cluster}.1", "Stage", classad2.quote("final"))
for ad in schedd.query(f"ClusterId == {cluster}", ["ProcId", "Stage"]):
    print(ad["ProcId"], ad["Stage"])
print(schedd.act(htcondor2.JobAction.Remove, cluster)["TotalSuccess"], "removed")
