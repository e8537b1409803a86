"""Keeps the older bindings from reaching another pool while a program is meant to use Kuntur."""

raise ModuleNotFoundError(
    "Kuntur stands in for htcondor2, and not for the older htcondor, whose calls differ. "
    "If the program uses no transaction() or xquery(), try 'import htcondor2 as htcondor'.",
    name="htcondor",
)
