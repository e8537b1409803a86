"""Where this machine's daemons listen, and which of a peer's addresses they dial.

An address is HOST:PORT, with an IPv6 host in brackets. A contact is an address that may go on,
as HTCondor's do, with `?PrivNet=NAME&PrivAddr=ADDRESS`.
"""

import errno
import socket
from typing import NamedTuple

from condorfiles.config import Config
from condorfiles.errors import FileError
from daemoncore.errors import PoolError

LOOPBACK = "127.0.0.1"
_EVERYWHERE = ("0.0.0.0", "::", "[::]")
_LAST_PORT = 65535


class Port(NamedTuple):
    host: str = LOOPBACK  # The one to advertise.
    number: int = 0  # 0 takes a free one.
    knob: str = ""  # The one that sets the number, for messages.
    private_host: str = ""
    everywhere: bool = False

    @property
    def hosts(self) -> list[str]:
        """Those to bind."""
        if self.everywhere:
            return ["::" if socket.has_dualstack_ipv6() else "0.0.0.0"]
        return list(dict.fromkeys(host for host in (self.host, self.private_host) if host))

    def bind(self) -> list[socket.socket]:
        """Listens at each host, on one number. What a killed daemon left is no obstacle."""
        listeners: list[socket.socket] = []
        number = self.number
        for host in self.hosts:
            try:
                listener = socket.create_server(
                    (host, number),
                    family=socket.AF_INET6 if ":" in host else socket.AF_INET,
                    backlog=socket.SOMAXCONN,
                    dualstack_ipv6=host == "::",
                )
            except OSError as error:
                for listener in listeners:
                    listener.close()
                raise self.refusal(join_address(host, number), error.errno) from None
            listeners.append(listener)
            number = listener.getsockname()[1]
        return listeners

    def refusal(self, address: str, code: int | None) -> PoolError:
        remedy = f" Stop what uses it, or set {self.knob} to another." if self.knob else ""
        causes: dict[int | None, str] = {
            errno.EADDRINUSE: f"the port is taken.{remedy}",
            errno.EADDRNOTAVAIL: "this machine has no such address. See NETWORK_INTERFACE.",
            errno.EACCES: "this account may not use a port below 1024. Choose a higher one.",
        }
        cause = causes.get(code) or f"the system refuses ({errno.errorcode.get(code or 0)})."
        return PoolError(f"can't listen on {address}: {cause}")


def join_address(host: str, number: int | str) -> str:
    return f"[{host}]:{number}" if ":" in host else f"{host}:{number}"


def split_address(contact: str) -> tuple[str, str]:
    """The host without brackets, and the port's text, which is empty if there is none."""
    address = contact.strip("<>").partition("?")[0]
    if address.startswith("["):
        host, _, rest = address[1:].partition("]")
        return host, rest.removeprefix(":")
    host, _, port = address.partition(":")
    return (address, "") if ":" in port else (host, port)


def is_loopback(host: str) -> bool:
    return host.startswith("127.") or host in ("::1", "localhost")


def is_own(host: str) -> bool:
    """Whether this machine has the address. No name is looked up, since that could block."""
    if is_loopback(host):
        return True
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.inet_pton(family, host)
        with socket.socket(family, socket.SOCK_DGRAM) as trial:
            trial.bind((host, 0))
    except (OSError, ValueError):
        return False
    return True


def listening_host(config: Config) -> str:
    """The address that this machine's daemons advertise."""
    if not config.flag("SHARED_POOL"):
        return LOOPBACK
    # The way to the central machine is the pool's network, unless that is the private one.
    central = "" if config.text("PRIVATE_NETWORK_INTERFACE") else config.text("REGISTRY_HOST")
    return _chosen(config, "NETWORK_INTERFACE", split_address(central)[0])


def port_of(config: Config, knob: str) -> Port:
    """A personal pool takes free ports, so that any number can run on one machine."""
    return port_at(config, config.integer(knob) if config.flag("SHARED_POOL") else 0, knob)


def port_at(config: Config, number: int, knob: str) -> Port:
    if number > _LAST_PORT:
        raise FileError(f"{knob} is {number}, and ports end at {_LAST_PORT}.", config.place(knob))
    if not config.flag("SHARED_POOL"):
        return Port(LOOPBACK, number, knob)
    everywhere = config.flag("BIND_ALL_INTERFACES")
    everywhere |= config.text("NETWORK_INTERFACE") in _EVERYWHERE
    return Port(listening_host(config), number, knob, _private_host(config), everywhere)


def contact_for(config: Config, address: str) -> str:
    """What to tell other machines about a port that was bound by `port_of`."""
    name = config.text("PRIVATE_NETWORK_NAME")
    if not (name and config.flag("SHARED_POOL") and (host := _private_host(config))):
        return address
    from urllib.parse import urlencode

    private = join_address(host, split_address(address)[1])
    return f"{address}?{urlencode({'PrivNet': name, 'PrivAddr': private}, safe=':[]')}"


def nearest_address(config: Config, contact: str) -> str:
    """The private address, if this machine is on the same private network."""
    address, _, rest = contact.strip("<>").partition("?")
    if rest and (name := config.text("PRIVATE_NETWORK_NAME")):
        from urllib.parse import parse_qsl

        details = dict(parse_qsl(rest))
        if details.get("PrivNet") == name:
            return details.get("PrivAddr", address)
    return address


def listed_collectors(config: Config, knob: str = "COLLECTOR_HOST") -> list[str]:
    """Each as HOST:PORT."""
    addresses = []
    for word in config.words(knob):
        host, port = split_address(word)
        port = port or str(config.integer("COLLECTOR_PORT"))
        if not (host and port.isascii() and port.isdigit() and int(port) <= _LAST_PORT):
            message = f"{knob} is '{word}'. Write HOST or HOST:PORT, as in 127.0.0.1:9618."
            raise FileError(message, config.place(knob))
        addresses.append(join_address(host, int(port)))
    return addresses


def _private_host(config: Config) -> str:
    knob = "PRIVATE_NETWORK_INTERFACE"
    return _chosen(config, knob) if config.text(knob) else ""


def _chosen(config: Config, knob: str, toward: str = "") -> str:
    from condorfiles.config.interfaces import choose, facing, interfaces

    try:
        return choose(config.words(knob) or ["*"], interfaces(), toward and facing(toward))
    except LookupError as error:
        raise FileError(f"{knob} = {config.text(knob)} {error}", config.place(knob)) from None
