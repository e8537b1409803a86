"""Finds what would stop a DAG half way: a cycle, or a file that is not there."""

import os
import shutil
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from condorfiles.errors import Place
from dagman.graph import Dag, DagError, Link, Node, When

_MOST_NAMES = 12


class Missing(NamedTuple):
    message: str
    place: Place
    may_be_made: bool  # By something that runs before it is needed.


def check_for_cycles(dag: Dag) -> None:
    waiting: dict[Node | Link, int] = {link: len(link.parents) for link in dag.links}
    waiting.update((node, len(node.inward)) for node in dag.nodes.values())
    free = [each for each, count in waiting.items() if not count]
    while free:
        each = free.pop()
        for follower in each.outward if isinstance(each, Node) else each.children:
            waiting[follower] -= 1
            if not waiting[follower]:
                free.append(follower)
    if stuck := next((node for node in dag.nodes.values() if waiting[node]), None):
        raise _cycle(stuck, waiting)


def missing_files(dag: Dag) -> Iterator[Missing]:
    exists, join, find = cache(os.path.exists), os.path.join, cache(find_program)
    has_post = cache(lambda link: any(When.POST in node.scripts for node in link.parents))
    for node in dag.nodes.values():
        if node.is_done:
            continue
        follows_post = any(map(has_post, node.inward))
        is_prepared = follows_post or When.PRE in node.scripts
        if not exists(node.folder):
            if not node.is_noop or node.scripts:
                yield Missing(f"there is no folder {node.folder}.", node.place, follows_post)
            continue
        if not (node.inline or node.is_noop or exists(path := join(node.folder, node.file))):
            kind = "DAG" if node.is_subdag else "submit"
            may_be_made = is_prepared or (node.is_subdag and bool(node.inward))
            yield Missing(f"there is no {kind} file {path}.", node.place, may_be_made)
        for when, script in node.scripts.items():
            if not find(name := script.words[0], node.folder):
                path = os.path.join(node.folder, name)
                message = (
                    f"{path} is not executable." if exists(path) else f"there is no program {path}."
                )
                yield Missing(
                    message, script.place, follows_post if when is When.PRE else is_prepared
                )


def find_program(name: str, folder: str) -> str | None:
    """In the node's folder, as HTCondor does, and else on the PATH."""
    path = os.path.join(folder, name)
    return shutil.which(path if "/" in name or os.path.lexists(path) else name)


def _cycle(start: Node, waiting: dict[Node | Link, int]) -> DagError:
    """Each node that still waits has a parent that does, so going up must come round."""
    path: dict[Node, Link] = {}
    node = start
    while node not in path:
        path[node] = link = next(link for link in node.inward if waiting[link])
        node = next(parent for parent in link.parents if waiting[parent])
    ring = list(path)[list(path).index(node) :][::-1]
    # The line that came last is the likeliest mistake, so the cycle is told to end with it.
    last = max(range(len(ring)), key=lambda at: path[ring[at]].place)
    ring = ring[last:] + ring[:last]
    names = [each.name for each in ring]
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES // 2 : -_MOST_NAMES // 2] = ["..."]
    cycle = " -> ".join([*names, names[0]])
    message = f"this line closes a cycle: {cycle}. No node can wait for itself, so drop a link."
    return DagError(message, path[ring[0]].place)
