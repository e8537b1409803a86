"""Looks at the certificate that a daemon shows, before anything is sent to it."""

import socket
import ssl

from daemoncore.network import split_address
from daemoncore.wire.channel import role_host


def shake_hands(address: str, role: str, authority_pem: bytes | None, seconds: float) -> bytes:
    """The certificate is checked only if there is a CA. Raises OSError, as ssl's errors are."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["h2"])
    if authority_pem:
        context.load_verify_locations(cadata=authority_pem.decode())
    else:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    host, port = split_address(address)
    try:
        with (
            socket.create_connection((host, int(port)), seconds) as plain,
            context.wrap_socket(plain, server_hostname=role_host(role)) as secure,
        ):
            return secure.getpeercert(binary_form=True) or b""
    except UnicodeError:
        raise OSError("that is no host name") from None
