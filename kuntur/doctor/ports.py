"""Whether the daemons can have their ports, and whether the central machine's can be reached."""

import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from daemoncore.clients.handshake import shake_hands
from daemoncore.collector_list import own_port
from daemoncore.errors import PoolError
from daemoncore.identity.membership import Membership, membership_file
from daemoncore.metrics.discovery import read_address, wanted_port
from daemoncore.network import (
    Port,
    join_address,
    listed_collectors,
    port_at,
    port_of,
    split_address,
)
from kuntur.doctor.case import Case, Finding, Verdict, aimed, error, ok, sentence, skipped, warning
from master.roles import listed_roles

_KNOBS = {"negotiator": ["NEGOTIATOR_PORT"], "schedd": ["SCHEDD_PORT", "TRANSFER_PORT"]}
_AS_AN_ADDRESS = "Write it as HOST or HOST:PORT, with a port up to 65535."


def check(case: Case) -> Iterator[Finding]:
    if case.token_file or not os.path.exists(case.folder.config):
        return
    yield from _own_ports(case)
    if metrics := wanted_port(case.config):
        yield from _metrics(case, metrics)
    if central := case.config.text("REGISTRY_HOST"):
        host, port = split_address(central)
        yield _registry(case, join_address(host, port or case.config.integer("REGISTRY_PORT")))
        if case.login is None:  # Or the collectors have been asked already.
            for address in listed_collectors(case.config):
                yield _reached(case, "The collector", address)


def _own_ports(case: Case) -> Iterator[Finding]:
    if not (ports := [(role, port) for role, port in _ports(case) if port.number]):
        yield ok("The daemons here need no fixed port.")
    elif not (case.login or case.is_stopped):
        yield skipped("Without a login, it is unknown which ports the pool holds.")
    else:
        faults = [fault for role, port in ports for fault in _port(case, role, port)]
        numbers = ", ".join(map(str, sorted(port.number for _, port in ports)))
        state = "free" if case.is_stopped else "usable"
        yield from faults or [ok(f"The ports {numbers} are {state} at {ports[0][1].host}.")]


def _ports(case: Case) -> Iterator[tuple[str, Port]]:
    config = case.config
    if not config.text("REGISTRY_HOST"):
        yield "master", port_of(config, "REGISTRY_PORT")
    for role in listed_roles(config):
        if role == "collector":
            yield role, port_at(config, own_port(config), "COLLECTOR_HOST")
        yield from ((role, port_of(config, knob)) for knob in _KNOBS.get(role, ()))


def _port(case: Case, role: str, port: Port) -> Iterator[Finding]:
    if case.login and case.login.addresses.get(role):
        found = _reached(case, port.knob, join_address(port.host, port.number))
        if found.verdict is Verdict.ERROR:
            restart = aimed(case.config, "condor_restart")
            yield found._replace(remedy=f"If that setting has changed, run: {restart}")
    elif port.number >= 1024 or os.access(case.folder.private, os.X_OK):
        try:
            for listener in port.bind():
                listener.close()
        except PoolError as refusal:
            yield error(f"The {role} {refusal}")


def _metrics(case: Case, port: Port) -> Iterator[Finding]:
    """A master that can't have their port takes another, or none, and runs all the same."""
    if case.is_stopped:
        try:
            port.bind()[0].close()
        except (PoolError, OverflowError, TypeError) as refusal:
            yield warning(f"The metrics: {refusal}".replace("NETWORK_", "METRICS_"))
    elif case.login:
        address = read_address(case.folder)
        reconfig = aimed(case.config, "condor_reconfig")
        remedy = f"{case.log('master')} says why. Once that is mended, run: {reconfig}"
        if address is None:
            yield warning("The metrics are not served.", remedy)
        elif port.number not in (0, int(split_address(address)[1])):
            yield warning(f"The metrics are at {address}, not at port {port.number}.", remedy)
        else:
            yield ok(f"The metrics are at http://{address}/metrics.")


def _reached(case: Case, what: str, address: str) -> Finding:
    host, port = split_address(address)
    try:
        case.ask(lambda: socket.create_connection((host, int(port))).close())
    except OSError as failure:
        return _unreached(what, address, failure)
    return ok(f"{what} can be reached at {address}.")


def _registry(case: Case, address: str) -> Finding:
    what, authority_pem = "The central machine", case.login.authority_pem if case.login else None
    port = split_address(address)[1]
    if not (port.isdecimal() and int(port) < 2**16):  # A larger one would wrap around.
        return error(f"REGISTRY_HOST is {address}.", _AS_AN_ADDRESS)
    with suppress(PoolError, PermissionError):
        grant = Membership(membership_file(case.folder)).standing.grant
        authority_pem = authority_pem or grant.authority_pem
    try:
        case.ask(partial(shake_hands, address, "registry", authority_pem, case.patience_seconds))
    except ssl.SSLError as failure:
        return error(
            f"What answers at {address} can't prove that it is this pool's central machine. "
            f"{sentence(failure)}",
            "Check both machines' clocks. If the pool was made anew, join it again.",
        )
    except OSError as failure:
        return _unreached(what, address, failure)
    except ValueError:
        return error(f"REGISTRY_HOST is {address}.", _AS_AN_ADDRESS)
    return ok(f"{what} can be reached at {address}.")


def _unreached(what: str, address: str, failure: OSError) -> Finding:
    host, port = split_address(address)
    if isinstance(failure, socket.gaierror):
        remedy = f"Check the name {host}, and this machine's name server."
    elif isinstance(failure, ConnectionRefusedError):
        remedy = "Nothing listens there. Run 'kuntur doctor' on that machine."
    else:
        remedy = f"Check that the machine is up, and that firewalls let TCP port {port} through."
    cause = failure.strerror or "no answer in time"
    return error(f"{what} can't be reached at {address}: {cause}.", remedy)
