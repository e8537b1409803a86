"""`kuntur invite`: prints the command with which a machine joins this pool."""

import re
import shlex
import sys

from daemoncore.identity.invites import ADDRESS, Invite
from daemoncore.network import join_address, split_address
from kuntur.cli.credentials import DIR, moment, open_credentials
from kuntur.cli.durations import seconds_of
from kuntur.cli.flags import Flag, Usage

USAGE = Usage(
    "kuntur invite",
    "[--role ROLE] [--expires TIME] [--uses N] [--name HOST] [--address HOST[:PORT]]",
    "Prints the line to run on a machine that is to join this shared pool. It holds a secret.\n"
    "Run this on the central machine, as root or as the pool's account.",
    [
        Flag("r|ole", "execute (the default), submit or collector; several with commas", ("ROLE",)),
        Flag("e|xpires", "How long the invite is good, as in 15m or 7d. By default, 1h", ("TIME",)),
        Flag("u|ses", "How many machines may join with it. By default, one", ("N",)),
        Flag("n|ame", "Only for machines of this host name, which may have * in it", ("HOST",)),
        Flag("a|ddress", "Where they find this machine, such as its DNS name", ("HOST[:PORT]",)),
        DIR,
    ],
    "kuntur invite --uses 40 --name 'node*.example.org' --expires 1d",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if line.words:
        raise USAGE.error(f"unexpected '{line.words[0]}'.")
    seconds, uses = seconds_of(line, "expires", "1h"), line.integer("uses", least=1) or 1
    roles, pattern = line.values("role") or ["execute"], line.value("name") or ""
    host, port = _address(line.value("address"))
    issued = open_credentials(line).invite(roles, seconds, uses, pattern)
    invite, found = issued.credential, Invite.parse(issued.text)
    own_host, own_port = split_address(found.address)
    text = found._replace(address=join_address(host or own_host, port or own_port)).text
    print(f"kuntur join {shlex.quote(text)} --role {','.join(invite.rights)}")
    note = (
        f"This invite lets {uses} machine{'s' * (uses > 1)} join until {moment(invite.expires_at)}."
        f" To take it back: kuntur token revoke {invite.id}"
    )
    if text.startswith(("127.", "[::1]")):
        note += "\nOther machines can't reach its address. See 'kuntur up --listen'."
    print(note, file=sys.stderr)
    return 0


def _address(given: str | None) -> tuple[str, str]:
    """Checked before an invite is made, since it could not be printed."""
    if given is None:
        return "", ""
    host, port = split_address(given)
    if not (re.fullmatch(ADDRESS, join_address(host, port or 1)) and 0 < int(port or 1) < 2**16):
        raise USAGE.error(f"--address needs HOST or HOST:PORT, not {given!r}.")
    return host, port
