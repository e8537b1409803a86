"""A DAG on a pool that root has started, where it belongs to an ordinary account."""

import pwd

from site_of_machines import ANN, needs_root


@needs_root
def test_scripts_nodes_and_sub_dags_run_as_their_owner(site):
    pool = site.central()
    pool.write("who", "#!/bin/sh\nid -un > $1\n", 0o755)
    pool.write("n.sub", "executable = /usr/bin/id\narguments = -un\noutput = $(JOB)\nqueue", 0o644)
    pool.write("in.dag", "JOB node n.sub\nSCRIPT POST node who script", 0o644)
    pool.write("w.dag", "SUBDAG EXTERNAL s in.dag", 0o644)
    assert pool.run("kuntur run w.dag").startswith("1 node: 1 done")
    assert pool.lines("node") == pool.lines("script") == [ANN]
    assert {path.stat().st_uid for path in pool.work.glob("*.dag.*")} == {pwd.getpwnam(ANN).pw_uid}
