"""A certificate authority, and the certificates that it signs for daemons."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

LONG_SECONDS = 100 * 365 * 24 * 3600
_BACKDATED_SECONDS = 2 * 24 * 3600  # For a peer whose clock is behind.
# The registry's certificate carries its CA's, for a machine that knows only the fingerprint.
_CARRIED_AUTHORITY = x509.ObjectIdentifier("2.25.1802857076")


class Signer(NamedTuple):
    pem: bytes
    key: ec.EllipticCurvePrivateKey

    @classmethod
    def create(cls, title: str, now: float) -> "Signer":
        key = new_key()
        certificate = (
            _builder(_name(title), _name(title), key.public_key(), now, now + LONG_SECONDS)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), True)
            .sign(key, hashes.SHA256())
        )
        return cls(certificate.public_bytes(serialization.Encoding.PEM), key)

    @classmethod
    def load(cls, certificate_pem: str, private_pem: str) -> "Signer":
        x509.load_pem_x509_certificate(certificate_pem.encode())
        return cls(certificate_pem.encode(), load_key(private_pem))

    def sign(self, data: bytes) -> bytes:
        return self.key.sign(data, ec.ECDSA(hashes.SHA256()))

    def certify(
        self,
        hosts: Sequence[str],
        key: ec.EllipticCurvePublicKey,
        now: float,
        until: float,
        *,
        carries_authority: bool = False,
    ) -> bytes:
        issuer = x509.load_pem_x509_certificate(self.pem).subject
        builder = (
            _builder(_name(hosts[0]), issuer, key, now, until)
            .add_extension(x509.SubjectAlternativeName(list(map(x509.DNSName, hosts))), False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), True)
        )
        if carries_authority:
            carried = x509.UnrecognizedExtension(_CARRIED_AUTHORITY, self.pem)
            builder = builder.add_extension(carried, False)
        return builder.sign(self.key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def verify_signature(authority_pem: bytes, data: bytes, signature: bytes) -> None:
    """Raises InvalidSignature, UnsupportedAlgorithm or ValueError."""
    key = x509.load_pem_x509_certificate(authority_pem).public_key()
    if not isinstance(key, ec.EllipticCurvePublicKey):
        raise InvalidSignature
    key.verify(signature, data, ec.ECDSA(hashes.SHA256()))


def hosts_if_issued(certificate_der: bytes, authority_pem: bytes) -> list[str]:
    try:
        certificate = x509.load_der_x509_certificate(certificate_der)
        certificate.verify_directly_issued_by(x509.load_pem_x509_certificate(authority_pem))
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName)
    except (InvalidSignature, TypeError, ValueError, x509.ExtensionNotFound):
        return []
    return names.value.get_values_for_type(x509.DNSName)


def carried_authority(certificate_der: bytes) -> bytes:
    """The CA that a registry's certificate claims, or nothing. The claim is not checked."""
    try:
        extensions = x509.load_der_x509_certificate(certificate_der).extensions
        return extensions.get_extension_for_oid(_CARRIED_AUTHORITY).value.public_bytes()
    except (ValueError, x509.ExtensionNotFound, x509.DuplicateExtension):
        return b""


def new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def load_key(pem: str) -> ec.EllipticCurvePrivateKey:
    key = serialization.load_pem_private_key(pem.encode(), None)
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise TypeError(key)
    return key


def key_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def public_point(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.public_key().public_bytes(
        serialization.Encoding.X962, serialization.PublicFormat.CompressedPoint
    )


def key_at_point(point: bytes) -> ec.EllipticCurvePublicKey:
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _builder(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePublicKey, now: float, until: float
) -> x509.CertificateBuilder:
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key)
        .serial_number(x509.random_serial_number())
        .not_valid_before(datetime.datetime.fromtimestamp(now - _BACKDATED_SECONDS, datetime.UTC))
        .not_valid_after(datetime.datetime.fromtimestamp(until, datetime.UTC))
    )
