"""condor_q -dag: each DAG's jobs under the job that manages them."""

from collections.abc import Iterator, Sequence
from typing import Any

from daemoncore.wire.queue_pb2 import Selection
from kuntur.api.job_ids import expression_for, expression_for_nodes
from kuntur.cli.expressions import all_of, any_of
from kuntur.cli.job_selection import WHOLE_CLUSTER
from kuntur.cli.tables import Field, Row, amount, known, string


def with_nodes(selection: Selection) -> Selection:
    """A manager job's cluster id also stands for its nodes, and for its sub-DAGs' nodes."""
    clusters = [job.cluster for job in selection.jobs if job.proc in (WHOLE_CLUSTER, 0)]
    if selection.owners or not clusters:
        return selection
    named = list(map(expression_for, selection.jobs))
    named += map(expression_for_nodes, clusters)
    return Selection(constraint=all_of([any_of(named), selection.constraint]))


class DagTree:
    def __init__(self, plain: Sequence[Field]) -> None:
        """`plain` are the fields of the table that has a line for each job."""
        self._depths: dict[int, int] = {}  # By cluster.
        number, owner, *middle, last = plain
        owner = owner._replace(
            heading="OWNER/NODENAME",
            reads="ClusterId Owner DAGNodeName DAGManJobId",
            show=self._name,
        )

        def progress(name: Any, done: Any, total: Any, *usual: Any) -> str:
            if not amount(total):
                return last.show(*usual)
            return f"{string(name)}: {amount(done)} of {total} nodes done"

        reads = f"JobBatchName DAG_NodesDone DAG_NodesTotal {last.reads}"
        self.fields = [number, owner, *middle, last._replace(reads=reads, show=progress)]

    def arrange(self, rows: list[Row], names: list[str]) -> Iterator[Row]:
        cluster, manager = names.index("ClusterId"), names.index("DAGManJobId")
        shown, under = {row[cluster] for row in rows}, dict[int, list[Row]]()
        for row in rows:
            # A manager is older than its nodes, whatever an edited ad says.
            is_node = amount(row[manager]) in shown and row[manager] < row[cluster]
            under.setdefault(row[manager] if is_node else 0, []).append(row)
        stack = [(row, 0) for row in reversed(under.pop(0, []))]
        while stack:
            row, depth = stack.pop()
            self._depths[row[cluster]] = depth
            yield row
            stack += ((each, depth + 1) for each in reversed(under.pop(row[cluster], [])))

    def _name(self, cluster: Any, owner: Any, node: Any, _manager: Any) -> str:
        if not string(node):
            return known(owner)
        return f"{' ' * (2 * self._depths[cluster] - 1)}|-{node}"
