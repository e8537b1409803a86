"""What a daemon may say, by its credential: which ads, under which names, and which word."""

from collections.abc import Set
from ipaddress import ip_address
from urllib.parse import parse_qsl

from google.protobuf.message import DecodeError

from classad import ClassAd
from collector.form import MAX_NAME_CHARACTERS, shown
from daemoncore.clients.collector_link import ADVERTISED
from daemoncore.errors import DeniedError
from daemoncore.identity.caller import Caller, Level
from daemoncore.network import split_address
from daemoncore.wire.collector_pb2 import AdKind, Match, Receipt, Word

MAX_WORD_BYTES = 2**20

_ADS = {  # Who reports them, and their MyType.
    AdKind.SLOT_AD: ("startd", "Machine"),
    AdKind.SCHEDD_AD: ("schedd", "Scheduler"),
    AdKind.SUBMITTER_AD: ("schedd", "Submitter"),
    AdKind.REQUEST_AD: ("schedd", ""),
    AdKind.NEGOTIATOR_AD: ("negotiator", "Negotiator"),
    AdKind.MASTER_AD: ("master", "DaemonMaster"),
}
_WORDS = {  # Their senders' roles, and their recipient's.
    "ticket": (("negotiator",), "schedd"),
    "idle_reason": (("negotiator",), "schedd"),
    "hand_back": (("negotiator",), "startd"),
    "call_back": (("schedd",), "startd"),
    "call_me": (("startd",), "schedd"),
    "reschedule": (("schedd",), "negotiator"),
    "receipt": (("schedd", "startd"), "negotiator"),
    "answer": (("startd", "master"), ""),
}
_SCHEDDS_FATES = (Receipt.TAKEN, Receipt.DECLINED)
_ADDRESSES = ("MyAddress", "StartdIpAddr", "ScheddIpAddr")
# All that `check_identity` reads.
IDENTITY_KEYS = frozenset(map(str.lower, ("MyType", "Machine", "Name", "ScheddName", *_ADDRESSES)))
_WATCHERS = ("negotiator", "schedd")
_DIALLED = ("schedd", "negotiator")


class Warrant:
    """Its checks raise DeniedError. `extra_hosts` is None for the collector's own machine."""

    def __init__(self, caller: Caller, extra_hosts: Set[str] | None) -> None:
        self.caller, self.extra_hosts = caller, extra_hosts
        self._last_good: tuple[str, Set[str]] | None = None  # All of a daemon's ads repeat it.

    def check_kind(self, kind: AdKind) -> None:
        if kind not in _ADS or _ADS[kind][0] != self.caller.role:
            raise DeniedError(f"a {self.caller.role} may not report this kind of ad.")
        if self.caller.pool and kind == AdKind.SCHEDD_AD:  # Commands would take it for ours.
            raise DeniedError("another pool's schedd may report only submitters and requests.")
        self._check_level()

    def check_watch(self, kinds: Set[AdKind]) -> None:
        """Each watcher costs a copy of every change."""
        if self.caller.role not in _WATCHERS:
            raise DeniedError(f"a {self.caller.role} may not watch ads.")
        if self.caller.pool and kinds != {AdKind.NEGOTIATOR_AD}:
            raise DeniedError("another pool's schedd may watch only the negotiator.")

    def check_identity(self, kind: AdKind, key: str, ad: ClassAd) -> None:
        """They must be literals, since an expression could be one thing here and another later."""
        if kind == AdKind.REQUEST_AD:
            return
        machine = self.caller.machine
        if _literal(ad, "MyType") != _ADS[kind][1]:
            raise DeniedError(f'its MyType must be "{_ADS[kind][1]}".')
        if (claimed := _literal(ad, "Machine")).lower() != machine.lower():
            raise DeniedError(
                f"its Machine is {shown(claimed)}, but the credential is for '{machine}'. Set "
                f"NETWORK_HOSTNAME = {machine} there, or join again under the new name."
            )
        name = _literal(ad, "Name")
        if kind == AdKind.SLOT_AD and name != key:
            raise DeniedError(f"its Name is {shown(name)}, and must be the same as its key.")
        attribute = "ScheddName" if kind == AdKind.SUBMITTER_AD else "Name"
        if (own := _literal(ad, attribute)).rpartition("@")[2].lower() != machine.lower():
            raise DeniedError(
                f"its {attribute} is {shown(own)}, and must be '{machine}' or end in "
                f"'@{machine}'. Write {self.caller.role.upper()}_NAME without an @."
            )
        for attribute in _ADDRESSES:
            if attribute in ad or attribute == "MyAddress":
                self._check_address(f"its {attribute}", _literal(ad, attribute))

    def check_word(self, word: Word) -> None:
        kind, role = word.WhichOneof("kind") or "", self.caller.role
        if kind == "call_back" and not word.call_back:
            kind = "call_me"
        senders, recipient = _WORDS.get(kind, ((), ""))
        if role not in senders or word.recipient.partition("@")[0] not in (recipient, ADVERTISED):
            raise DeniedError(f"a {role} may not send it to {shown(word.recipient)}.")
        self._check_level()
        if word.ByteSize() > MAX_WORD_BYTES:
            raise DeniedError(f"it is larger than {MAX_WORD_BYTES:,} bytes.")
        if kind == "call_back":
            self._check_address("the address", word.call_back)
        elif kind == "ticket":
            self._check_ticket(word)
        elif kind == "receipt" and (word.receipt.fate in _SCHEDDS_FATES) != (role == "schedd"):
            raise DeniedError(f"it is not for a {role} to tell this fate of a match.")

    def _check_level(self) -> None:
        if self.caller.role == "negotiator" and Level.NEGOTIATOR not in self.caller.levels:
            raise DeniedError("it takes NEGOTIATOR access. See ALLOW_ and DENY_NEGOTIATOR.")

    def _check_ticket(self, word: Word) -> None:
        try:
            match = Match.FromString(word.ticket.match)
        except DecodeError:
            raise DeniedError("it holds no match.") from None
        if (match.negotiator, match.schedd) != (self.caller.name, word.recipient):
            raise DeniedError("its match is between others than its sender and its recipient.")

    def _check_address(self, what: str, contact: str) -> None:
        """A machine with a public and a private address calls from only one of them."""
        if self.extra_hosts is None or self._last_good == (contact, self.extra_hosts):
            return
        details = parse_qsl(contact.strip("<>").partition("?")[2])
        addresses = [contact, *(value for name, value in details if name == "PrivAddr")]
        public, *private = hosts = [split_address(address)[0].lower() for address in addresses]
        if any(map(self._is_own, hosts)):
            others = [host for host in private if not self._is_own(host)]
            if all(map(_is_private, others)) and (self._is_own(public) or not _is_loopback(public)):
                self._last_good = contact, self.extra_hosts
                return
        machine = self.caller.machine
        raise DeniedError(
            f"{what} is {shown(contact)}, but {machine} calls from {self.caller.address}. If both "
            f"are its own, add {machine}=ADDRESS to the collector's COLLECTOR_MACHINE_ADDRESSES."
        )

    def _is_own(self, host: str) -> bool:
        caller = self.caller
        if host and host in (caller.address, caller.machine.lower(), *(self.extra_hosts or ())):
            return True
        # From afar, a loopback address would lead each caller to a daemon of its own machine.
        is_near = not caller.address or _is_loopback(caller.address)
        return _is_loopback(host) and (is_near or caller.role not in _DIALLED)


def _literal(ad: ClassAd, name: str) -> str:
    value = ad.stored(name)
    if not (type(value) is str and value.isprintable() and 0 < len(value) <= MAX_NAME_CHARACTERS):
        raise DeniedError(
            f"its {name} must be a printable string of 1 to {MAX_NAME_CHARACTERS} characters."
        )
    return value


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return False


def _is_private(host: str) -> bool:
    try:
        return not (ip_address(host).is_global or _is_loopback(host))
    except ValueError:
        return False
