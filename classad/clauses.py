"""An expression taken apart for the matcher."""

from typing import Any

from classad import tree
from classad.expression import ExprTree, stored_of_node
from classad.memo import Memo
from classad.scopes import CLOCK_NAME, SCOPE_NAMES

_CONJUNCTS: Memo[list[Any]] = Memo()


def conjuncts(stored: Any) -> list[Any]:
    """The clauses of a top-level `&&`, through parentheses. It is true if they all are."""
    if type(stored) is not ExprTree:
        return [stored]
    return list(_CONJUNCTS.get(stored.text) or _CONJUNCTS.keep(stored.text, _split(stored.node)))


def _split(root: tree.Node) -> list[Any]:
    clauses = []
    pending = [root]
    while pending:
        node = tree.ungrouped(pending.pop())
        if isinstance(node, tree.Chain) and node.operators[0] == "&&":
            pending.extend(reversed(node.operands))
        else:
            clauses.append(stored_of_node(node))
    return clauses


def reference_of(stored: Any) -> tuple[str | None, str] | None:
    """The scope ("my", "target" or None) and lower-case name of a lone attribute reference.

    Names with a meaning of their own, such as TARGET and CurrentTime, don't count.
    """
    if type(stored) is not ExprTree:
        return None
    reference = tree.scoped_name(tree.ungrouped(stored.node))
    if reference is None or reference[1] in SCOPE_NAMES or reference[1] == CLOCK_NAME:
        return None
    return reference
