"""X.509 proxies as grid tools make them: the proxy's certificate, its key, and its issuer's."""

from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

SUBJECT = "/DC=test/O=Lab/CN=Pat"
LATE = 4_000_000_000
_INHERIT_ALL = x509.UnrecognizedExtension(
    x509.ObjectIdentifier("1.3.6.1.5.5.7.1.14"), bytes.fromhex("300c300a06082b06010505071501")
)


def proxy_text(expiration=LATE):
    user_key, key = Ed25519PrivateKey.generate(), Ed25519PrivateKey.generate()
    user = x509.Name.from_rfc4514_string("CN=Pat,O=Lab,DC=test")
    proxy = x509.Name.from_rfc4514_string("CN=1234,CN=Pat,O=Lab,DC=test")

    def draft(subject, own_key, until):
        start, end = (datetime.fromtimestamp(each, UTC) for each in (0, until))
        return x509.CertificateBuilder(user, subject, own_key.public_key(), 1, start, end)

    first = draft(proxy, key, expiration).add_extension(_INHERIT_ALL, critical=True)
    parts = (
        first.sign(user_key, None).public_bytes(Encoding.PEM),
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
        draft(user, user_key, LATE + 1).sign(user_key, None).public_bytes(Encoding.PEM),
    )
    return b"".join(parts).decode()
