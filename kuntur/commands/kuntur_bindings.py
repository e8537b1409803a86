"""`kuntur bindings`: prints the shell lines that make Kuntur stand in for HTCondor's bindings."""

from shlex import quote

from kuntur.api.opting_in import variables
from kuntur.cli.flags import Usage

USAGE = Usage(
    "kuntur bindings",
    "",
    "Prints shell lines after which Python programs get Kuntur when they import htcondor2 or\n"
    "classad2. The programs may be in another virtual environment.",
    [],
    'eval "$(kuntur bindings)"',
    dashes="--",
)


def run(arguments: list[str]) -> int:
    if words := USAGE.parse(arguments).words:
        raise USAGE.error(f"it takes no arguments, and got '{words[0]}'.")
    for name, value in variables().items():
        print(f"export {name}={quote(value)}")
    return 0
