"""DAGMan: runs a workflow of jobs, as a job of the scheduler universe.

reading.py, statements.py   DAG files -> graph.py's nodes and links. checks.py finds the mistakes.
launch.py                   the manager job's description, from options.py and settings.py
workflow.py                 what happens to each node next. It does no I/O.
  ready.py, node_jobs.py    whose turn it is; how the submitted jobs fare
manager.py                  the loop around it, which sleeps in wakeups.py
  submitting.py, scripts.py the nodes' jobs and scripts
  journal.py, rescue.py     what a restarted manager, and a later submission, go on from
  reports.py                the DOT file, the status file and the manager job's attributes
"""
