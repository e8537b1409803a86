"""The statements that say something about a node, or about ALL_NODES."""

import re
from collections.abc import Callable

from condorfiles.macros import Line, escape_continuations
from dagman.graph import DagError, Node, Script, Variable, When
from dagman.words import Words

Change = Callable[[Node], None]
Parsed = tuple[str, Change]  # With the name of the node to change.

_VARIABLE = re.compile(r'\s*(\+?[\w.]+)\s*=\s*"((?:[^"\\]|\\.)*+)"')
_ESCAPE = re.compile(r'\\(["\\])')


def _setting(name: str, **values: object) -> Parsed:
    def change(node: Node) -> None:
        for field, value in values.items():
            setattr(node, field, value)

    return name, change


def _retry(words: Words) -> Parsed:
    words.expect("NODE COUNT [UNLESS-EXIT VALUE]")
    name, count = words.take("the node"), words.integer("the count", 0)
    unless = words.integer("the exit value") if words.option("UNLESS-EXIT") else None
    return _setting(name, retries=count, unless_exit=unless)


def _abort(words: Words) -> Parsed:
    words.expect("NODE VALUE [RETURN EXIT_CODE]")
    name, value = words.take("the node"), words.integer("the exit value")
    returns = words.integer("the exit code", 0, 255) if words.option("RETURN") else None
    return _setting(name, abort_on=value, abort_returns=returns)


def _pre_skip(words: Words) -> Parsed:
    words.expect("NODE EXIT_CODE")
    return _setting(words.take("the node"), pre_skip=words.integer("the exit code", 1, 255))


def _priority(words: Words) -> Parsed:
    words.expect("NODE NUMBER")
    return _setting(words.take("the node"), priority=words.integer("the priority"))


def _done(words: Words) -> Parsed:
    words.expect("NODE")
    return _setting(words.take("the node"), is_done=True)


def _category(words: Words, prefix: str) -> Parsed:
    words.expect("NODE NAME")
    name = words.take("the node")
    return _setting(name, category=category_name(words.take("the category"), prefix))


def category_name(written: str, prefix: str) -> str:
    """A splice's categories are its own, unless they start with a plus."""
    return written if written.startswith("+") else prefix + written


def _script(words: Words) -> Parsed:
    words.expect(
        "[DEFER STATUS SECONDS] [DEBUG FILE STDOUT|STDERR|ALL] PRE|POST|HOLD NODE PROGRAM [WORD...]"
    )
    script = Script([], words.place)
    while option := words.option("DEFER", "DEBUG"):
        if option == "DEFER":
            status, seconds = words.integer("the status"), words.integer("the delay", 0)
            script = script._replace(defer_status=status, defer_seconds=seconds)
        else:
            file, streams = words.path("the file"), words.choice("STDOUT", "STDERR", "ALL")
            script = script._replace(debug_file=file, debug_streams=streams)
    when, name = When(words.choice("PRE", "POST", "HOLD")), words.take("the node")
    script.words.extend([words.path("the program"), *words.rest()])

    def change(node: Node) -> None:
        node.scripts[when] = script

    return name, change


def _variables(words: Words) -> Parsed:
    words.expect('NODE [PREPEND|APPEND] NAME="VALUE"...')
    name, text, order = words.take("the node"), words.rest_as_written(), None
    if found := re.match(r"(?i)(PREPEND|APPEND)\s+(?![\s=])", text):
        text, order = text[found.end() :], found[1].upper() == "APPEND"
    variables, at = list[Variable](), 0
    while at < len(text) or not variables:
        if not (found := _VARIABLE.match(text, at)):
            raise _bad_variable(words, text[at:].strip())
        key, value, at = found[1], found[2], found.end()
        if key.lower() == "queue":
            raise DagError("a variable can't be named 'queue'. Rename it.", words.place)
        if "\\" in value:
            value = escape_continuations(_ESCAPE.sub(r"\1", value))
        variables.append(Variable(Line(f"{key} = {value}", words.place), order))

    def change(node: Node) -> None:
        node.variables += tuple(variables)

    return name, change


def _bad_variable(words: Words, text: str) -> DagError:
    if text.startswith("#"):
        return DagError("a comment needs a line of its own.", words.place)
    if "\u201c" in text or "\u201d" in text:
        return words.error("the quotes are curly ones, as word processors make them.")
    return words.error(f"'{text[:60]}' does not set a variable." if text else "it sets nothing.")


_PARSERS: dict[str, Callable[[Words], Parsed]] = {
    "RETRY": _retry,
    "ABORT-DAG-ON": _abort,
    "PRE-SKIP": _pre_skip,
    "PRIORITY": _priority,
    "DONE": _done,
    "SCRIPT": _script,
    "VARS": _variables,
}
ABOUT_A_NODE = frozenset({*_PARSERS, "CATEGORY"})


def parse(words: Words, prefix: str) -> Parsed:
    parser = _PARSERS.get(words.keyword)
    parsed = parser(words) if parser else _category(words, prefix)
    words.end()
    return parsed
