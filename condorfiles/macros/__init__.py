"""What config files and submit files share: lines, statements and macros.

The caller owns the table of macros. `statements` is lazy, so conditions and includes see what
has been defined so far:

    table: dict[str, Macro] = {}                        # by lower-case name
    expander = Expander(table.get, environ)
    for statement in statements(Lines(text, "job.sub"), expander, warn):
        if isinstance(statement, Assignment):           # `name = text` or `name @=end`
            key = statement.name.lower()
            table[key] = expander.redefine(key, statement.text, statement.place)
        else:                                           # Directive: `queue`, `use`, a mistake
            statement.lines                             # an iterator over the Lines that follow it

    expander.expand("$(name).out", place) -> str        # any text; compiled once, then cached
    expander.value("name") -> str | None                # a macro's expansion; None if undefined
    expander.reads("$(name).out") -> Reads              # .names, through other macros; .volatile

An expansion can change only if it is volatile, or if one of the names that it reads changes.
`Macro(text, place, literal=True)` is never expanded. Mistakes raise `MacroError`.
"""

from condorfiles.macros.expander import Expander, Macro, Reads, escape_dollars
from condorfiles.macros.lines import Line, Lines, escape_continuations
from condorfiles.macros.programs import program_output
from condorfiles.macros.statements import Assignment, Directive, statements
from condorfiles.macros.template import MacroError, Template, compile_template

__all__ = [
    "Assignment",
    "Directive",
    "Expander",
    "Line",
    "Lines",
    "Macro",
    "MacroError",
    "Reads",
    "Template",
    "compile_template",
    "escape_continuations",
    "escape_dollars",
    "program_output",
    "statements",
]
