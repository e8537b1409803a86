"""Reads DAG files, with all that they include and splice, into one graph."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from condorfiles.errors import Place
from condorfiles.macros import Lines
from condorfiles.text import UnreadableFile, read_text
from dagman import statements, whole_dag
from dagman.graph import Dag, DagError, Inline, Link, Node
from dagman.words import Words, suggestion

_ALL_NODES = "ALL_NODES"
_RESERVED = ("PARENT", "CHILD", _ALL_NODES)
_MOST_DEPTH = 100
_KEYWORDS = (
    "JOB",
    "FINAL",
    "SUBDAG",
    "SPLICE",
    "INCLUDE",
    "PARENT",
    "SUBMIT-DESCRIPTION",
    "MAXJOBS",
)
_LACKING = ("CONNECT", "PIN-IN", "PIN-OUT", "PROVISIONER", "SERVICE")
_IGNORED = ("JOBSTATE-LOG", "SAVE-POINT-FILE")
_NOT_FOR_FINAL = {
    "DONE": "always runs, so it can't be DONE",
    "ABORT-DAG-ON": "runs last, so it has nothing to abort",
}


@dataclass
class _Scope:
    """A DAG file and those that it includes. Its statements may name what comes later."""

    prefix: str
    folder: str
    is_splice: bool
    nodes: dict[str, Node] = field(default_factory=dict)
    splices: dict[str, "_Splice"] = field(default_factory=dict)
    descriptions: dict[str, Inline] = field(default_factory=dict)
    later: list[Words] = field(default_factory=list)


@dataclass
class _Splice:
    nodes: list[Node]
    first: list[Node]  # Those with no parent inside it.
    last: list[Node]


def read_dag(
    files: Sequence[str], folder: str, warn: Callable[[str], None], *, own_folders: bool = False
) -> Dag:
    """Paths start at `folder`, or with `own_folders` at the folder of each of `files`."""
    reader = _Reader(Dag(list(files)), folder, warn)
    for number, name in enumerate(files):
        path = os.path.join(folder, name)
        prefix = f"{number}." if len(files) > 1 else ""
        scope = _Scope(prefix, os.path.dirname(path) if own_folders else folder, is_splice=False)
        reader.read(path, scope, None)
        reader.finish(scope)
    reader.warn_of_idle_limits()
    return reader.dag


class _Reader:
    def __init__(self, dag: Dag, folder: str, warn: Callable[[str], None]) -> None:
        self.dag, self._folder, self._warn = dag, os.path.join(folder, ""), warn
        self._open: list[str] = []
        self._warned: set[str] = set()
        self._limits: dict[str, Words] = {}

    def read(self, path: str, scope: _Scope, named_at: Place | None) -> None:
        source, real = path.removeprefix(self._folder), os.path.realpath(path)
        if real in self._open or len(self._open) > _MOST_DEPTH:
            raise DagError(f"{source} would contain itself. Take this line out.", named_at)
        try:
            text = read_text(path)
        except UnreadableFile as error:
            raise DagError(error.message.replace(path, source), named_at) from None
        self._open.append(real)
        file = _File(text, source)
        for words in file:
            self._statement(words, scope, file)
        self._open.pop()

    def finish(self, scope: _Scope) -> None:
        for node in scope.nodes.values() if scope.descriptions else ():
            if not (node.inline or node.is_subdag):
                node.inline = scope.descriptions.get(node.file)
        for words in scope.later:
            if words.keyword == "PARENT":
                self._link(words, scope)
                continue
            if words.keyword == "MAXJOBS":  # Now, so that the outer file overrules a splice.
                self._limit(words, scope)
                continue
            name, change = statements.parse(words, scope.prefix)
            if name.upper() == _ALL_NODES:
                nodes = [node for node in scope.nodes.values() if node is not self.dag.final]
            else:
                nodes = [_node(name, scope, words)]
            if words.keyword in _NOT_FOR_FINAL and self.dag.final in nodes:
                raise DagError(f"the FINAL node {_NOT_FOR_FINAL[words.keyword]}.", words.place)
            for node in nodes:
                change(node)

    def warn_of_idle_limits(self) -> None:
        used = {node.category for node in self.dag.nodes.values()} - {""}
        for name, words in self._limits.items():
            if name not in used:
                hint = suggestion(name, used)
                self._warn_once(words, f"no node has the CATEGORY '{name}'.{hint}")
                return

    def _statement(self, words: Words, scope: _Scope, file: "_File") -> None:
        keyword = words.keyword
        if keyword in ("JOB", "NODE", "FINAL", "SUBDAG"):
            self._declare(words, scope, file)
        elif keyword in statements.ABOUT_A_NODE or keyword in ("PARENT", "MAXJOBS"):
            scope.later.append(words)
        elif keyword == "SPLICE":
            self._splice(words, scope)
        elif keyword == "INCLUDE":
            words.expect("FILE")
            path = os.path.join(scope.folder, words.path("the file"))
            words.end()
            self.read(path, scope, words.place)
        elif keyword == "SUBMIT-DESCRIPTION":
            words.expect("NAME {")
            name = words.take("the name")
            if not (inline := file.inline(words.take("the {"), words.place)):
                raise words.error("the { is missing.")
            words.end()
            scope.descriptions[name] = inline
        elif keyword in whole_dag.KEYWORDS and scope.is_splice:
            self._warn_once(words, f"{words.text.split()[0]} has no effect in a splice.")
        elif keyword in whole_dag.KEYWORDS:
            whole_dag.apply(words, self.dag, scope.folder)
        elif keyword in _IGNORED:
            self._warn_once(words, f"Kuntur does not act on {words.text.split()[0]}.")
        else:
            raise _unknown(words)

    def _warn_once(self, words: Words, message: str) -> None:
        if words.keyword not in self._warned:
            self._warned.add(words.keyword)
            self._warn(f"{words.place}: {message}")

    def _declare(self, words: Words, scope: _Scope, file: "_File") -> None:
        is_subdag, is_final = words.keyword == "SUBDAG", words.keyword == "FINAL"
        form = f"NAME FILE [DIR FOLDER] [NOOP]{'' if is_final else ' [DONE]'}"
        words.expect(f"EXTERNAL {form}" if is_subdag else form)
        if is_subdag:
            words.choice("EXTERNAL")
        name = self._new_name(words, scope)
        node = Node(scope.prefix + name, words.place, scope.folder, words.path("the file"))
        node.is_subdag = is_subdag
        if not is_subdag and node.file[0] in "{@":
            node.inline = file.inline(node.file, words.place)
        self._options(node, words, scope)
        if node.inline and file.after_inline:
            self._options(node, file.after_inline, scope)
        if is_final:
            if self.dag.final or scope.is_splice or node.is_done:
                rule = "a DAG has one FINAL node, which is not DONE and not in a splice."
                raise DagError(rule, words.place)
            self.dag.final = node
        if earlier := self.dag.nodes.get(node.name):
            message = f"'{node.name}' is also the name of the node at {earlier.place}."
            raise DagError(f"{message} Rename one of them.", words.place)
        scope.nodes[name] = self.dag.nodes[node.name] = node

    def _options(self, node: Node, words: Words, scope: _Scope) -> None:
        while words.are_left and (option := words.option("DIR", "NOOP", "DONE")):
            if option == "DIR":
                node.folder = os.path.join(scope.folder, words.path("the folder"))
            node.is_noop |= option == "NOOP"
            node.is_done |= option == "DONE"
        words.end()

    def _new_name(self, words: Words, scope: _Scope) -> str:
        name = words.take("the name")
        if name.upper() in _RESERVED:
            raise DagError(f"'{name}' is a keyword, so it can't be a name.", words.place)
        if name in scope.splices or (words.keyword == "SPLICE" and name in scope.nodes):
            raise DagError(f"the name '{name}' is taken. Choose another.", words.place)
        return name

    def _splice(self, words: Words, scope: _Scope) -> None:
        words.expect("NAME FILE [DIR FOLDER]")
        name, file, folder = self._new_name(words, scope), words.path("the file"), scope.folder
        if words.option("DIR"):
            folder = os.path.join(folder, words.path("the folder"))
        words.end()
        inner = _Scope(f"{scope.prefix}{name}+", folder, is_splice=True)
        self.read(os.path.join(folder, file), inner, words.place)
        self.finish(inner)
        nodes = [*inner.nodes.values(), *(n for each in inner.splices.values() for n in each.nodes)]
        if not nodes:
            raise DagError(f"{file} has no node, so nothing can wait for it.", words.place)
        first = [node for node in nodes if not node.inward]
        scope.splices[name] = _Splice(nodes, first, [node for node in nodes if not node.outward])

    def _link(self, words: Words, scope: _Scope) -> None:
        words.expect("NODE... CHILD NODE...")
        parents, children = list[Node](), list[Node]()
        side = parents
        for name in words.rest():
            if node := scope.nodes.get(name):
                side.append(node)
            elif side is parents and name.upper() == "CHILD":
                side = children
            elif splice := scope.splices.get(name):
                side += splice.last if side is parents else splice.first
            else:
                _node(name, scope, words)
        if not (parents and children):
            raise words.error(f"it names no {'child' if parents else 'parent'}.")
        if (final := self.dag.final) and (final in parents or final in children):
            message = f"{final.name} is the FINAL node, which runs after all others."
            raise DagError(f"{message} Take it off this line.", words.place)
        link = Link(list(dict.fromkeys(parents)), list(dict.fromkeys(children)), words.place)
        for node in link.parents:
            node.outward.append(link)
        for node in link.children:
            node.inward.append(link)
        self.dag.links.append(link)

    def _limit(self, words: Words, scope: _Scope) -> None:
        words.expect("CATEGORY COUNT")
        name = statements.category_name(words.take("the category"), scope.prefix)
        self.dag.category_limits[name] = words.integer("the count", 0)
        self._limits[name] = words
        words.end()


class _File:
    """Its statements, and the submit descriptions between them."""

    def __init__(self, text: str, source: str) -> None:
        self._text, self._source = text, source
        self._lines, self._rows = Lines(text, source), list[str]()
        self.after_inline: Words | None = None  # What follows the last one's end on its line.

    def __iter__(self) -> Iterator[Words]:
        return map(Words, self._lines)

    def inline(self, opening: str, place: Place) -> Inline | None:
        if opening != "{" and not opening.startswith("@="):
            return None
        closing = "}" if opening == "{" else f"@{opening[2:]}"
        self._rows = self._rows or self._text.split("\n")
        for line in self._lines:
            if line.text.split(None, 1)[0] == closing:
                self.after_inline = Words(line)
                text = "\n".join(self._rows[place.line : line.place.line - 1])
                return Inline(text, Place(self._source, place.line + 1))
        raise DagError(f"this description never ends. Close it with a line '{closing}'.", place)


def _node(name: str, scope: _Scope, words: Words) -> Node:
    if node := scope.nodes.get(name):
        return node
    if name in scope.splices:
        message = f"{name} is a splice, which only PARENT and CHILD can name."
        raise DagError(f"{message} Put this line in its file, with {_ALL_NODES}.", words.place)
    if name.startswith("#"):
        raise DagError("a comment needs a line of its own.", words.place)
    # Comparing with each of a large DAG's names would take longer than reading it.
    alike = [each for each in scope.nodes if abs(len(each) - len(name)) < 3][:5000]
    hint = suggestion(name, [*alike, *scope.splices, "CHILD"]) or " Declare it with JOB."
    raise DagError(f"there is no node '{name}'.{hint}", words.place)


def _unknown(words: Words) -> DagError:
    word = words.text.split()[0]
    if words.keyword in _LACKING:
        return DagError(f"Kuntur does not support {word}.", words.place)
    if words.keyword == "REJECT":
        return DagError("REJECT marks this file as one that must not be run.", words.place)
    if "=" in word or words.peek().startswith("="):
        hint = " If this is a submit file, give it to condor_submit."
    else:
        known = (*_KEYWORDS, *statements.ABOUT_A_NODE, *whole_dag.KEYWORDS)
        hint = suggestion(word, known).replace("PRE-SKIP", "PRE_SKIP")
    return DagError(f"'{word[:60]}' is not a DAG statement.{hint}", words.place)
