"""Signed claims, as a JWT (RFC 7519) with the one header that a pool uses.

There is no algorithm or key for a token to choose. A general library would have each daemon load
X.509, SSH and HTTP code, which is a fifth of its start.
"""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

# A pool never sets these, and so would not heed what they say.
_FOREIGN_CLAIMS = frozenset({"aud", "iat", "jti", "nbf"})


def sign(key: Ed25519PrivateKey, claims: Mapping[str, Any]) -> str:
    text = f"{_HEADER}.{_encode(json.dumps(claims, separators=(',', ':')).encode())}"
    return f"{text}.{_encode(key.sign(text.encode()))}"


def verify(key: Ed25519PublicKey, signed: str) -> dict[str, Any]:
    """Raises InvalidSignature or ValueError. Expiry is for the caller to check."""
    header, payload, signature = signed.split(".")
    if header != _HEADER:
        raise ValueError("a foreign header")
    key.verify(_decode(signature), f"{header}.{payload}".encode())
    try:
        claims = json.loads(_decode(payload))
    except RecursionError:
        raise ValueError("claims nested too deeply") from None
    if not isinstance(claims, dict) or not _FOREIGN_CLAIMS.isdisjoint(claims):
        raise ValueError("foreign claims")
    if not isinstance(claims.get("sub", ""), str):
        raise ValueError("a subject that is no name")
    return claims


def unverified(signed: str) -> Any:
    """The claims, for showing only."""
    return json.loads(_decode(signed.split(".")[1]))


def _encode(data: bytes) -> str:
    return urlsafe_b64encode(data).rstrip(b"=").decode()


def _decode(text: str) -> bytes:
    data = urlsafe_b64decode(text + "==")
    if _encode(data) != text:  # Python skips stray characters, and ignores spare bits.
        raise ValueError("not base64url")
    return data


_HEADER = _encode(b'{"alg":"EdDSA","typ":"JWT"}')
