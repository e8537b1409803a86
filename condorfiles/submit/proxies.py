"""What a job's ad says about its X.509 proxy. Nothing is verified: its recipients do that."""

import os
import time
from typing import Any

from condorfiles.submit.settings import Settings

FACTS = ("x509userproxysubject", "x509UserProxyExpiration")

_MOST_BYTES = 2**20
_PROXY_CERT_INFO = "1.3.6.1.5.5.7.1.14"  # The extension that marks a proxy, by RFC 3820.
_RENEW = "Make a new one, for example with voms-proxy-init."


def proxy_facts(path: str, settings: Settings) -> dict[str, Any]:
    commands = ("x509userproxy", "use_x509userproxy")
    command = next((name for name in commands if settings[name]), "my.x509userproxy")
    place = settings.place(command)
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            subject, expiration = _read_chain(file.read(_MOST_BYTES) or b"")
    except OSError as error:
        problem = f"can't read the proxy {path}: {error.strerror}. Make one, or name its file."
        if not settings.context.dry_run:
            raise settings.error(command, problem) from None
        settings.report.warn(command, f"{problem} A real submission is refused.", place)
        return {}
    except ValueError:
        settings.report.warn("no proxy", f"{path} holds no certificate. {_RENEW}", place)
        return {}
    if expiration < time.time():
        settings.report.warn("old proxy", f"the proxy {path} has expired. {_RENEW}", place)
    return dict(zip(FACTS, (subject, expiration), strict=True))


def _read_chain(pem: bytes) -> tuple[str, int]:
    """Whom it stands for, and until when. It starts with the newest proxy."""
    from cryptography import x509

    try:
        chain = x509.load_pem_x509_certificates(pem)
        identity = chain[0].subject
        for certificate in chain:
            if all(each.oid.dotted_string != _PROXY_CERT_INFO for each in certificate.extensions):
                break
            identity = certificate.issuer
    except (x509.InvalidVersion, x509.DuplicateExtension, x509.UnsupportedGeneralNameType) as error:
        raise ValueError(error) from None
    labels = {x509.NameOID.EMAIL_ADDRESS: "emailAddress"}
    parts = (f"/{labels.get(p.oid, p.rfc4514_attribute_name)}={p.value!s}" for p in identity)
    return "".join(parts), int(min(each.not_valid_after_utc for each in chain).timestamp())
