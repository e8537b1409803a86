"""Sets of positions, as integers. Each operation copies one, so large sets are made in one go."""

from collections.abc import Collection, Iterator
from itertools import compress

_SPARSE = 16
_DENSE = 12  # With a member in so many positions, it pays to go through all positions.
_ONE = ord("1")
_AS_FLAGS = bytes.maketrans(b"01", b"\0\1")


def bits_of(members: Collection[int]) -> int:
    if len(members) <= _SPARSE:
        bits = 0
        for position in members:
            bits |= 1 << position
        return bits
    if (length := max(members) + 1) < len(members) * _DENSE:
        digits = bytearray(b"0") * length
        for position in members:
            digits[position] = _ONE
        return int(digits[::-1], 2)
    data = bytearray(length // 8 + 1)
    for position in members:
        data[position >> 3] |= 1 << (position & 7)
    return int.from_bytes(data, "little")


def positions(bits: int) -> list[int]:
    """The members of a set, from the highest position down."""
    if (length := bits.bit_length()) < bits.bit_count() * _DENSE // 2:
        return list(compress(range(length - 1, -1, -1), f"{bits:b}".encode().translate(_AS_FLAGS)))
    found: list[int] = []
    while bits and len(found) < _SPARSE:
        found.append(position := bits.bit_length() - 1)
        bits ^= 1 << position
    if bits:
        digits, at = f"{bits:b}", -1
        top = len(digits) - 1
        while (at := digits.find("1", at + 1)) >= 0:
            found.append(top - at)
    return found


def ascending(bits: int) -> Iterator[int]:
    """For a caller that may want only the first few."""
    if bits.bit_count() <= _SPARSE:
        yield from reversed(positions(bits))
        return
    digits = f"{bits:b}"
    at = len(digits)
    top = at - 1
    while (at := digits.rfind("1", 0, at)) >= 0:
        yield top - at


def flags_of(bits: int, length: int) -> bytes:
    """A byte for each position, which is quicker to test than a bit."""
    return f"{bits:b}".encode()[::-1].translate(_AS_FLAGS).ljust(length, b"\0")


def packed(bits: int, length: int) -> bytes:
    """For a few tests, as `data[position >> 3] >> (position & 7) & 1`. It is quick to make."""
    return bits.to_bytes(length // 8 + 1, "little")


def lowest(bits: int) -> int:
    return (bits ^ (bits - 1)).bit_length() - 1 if bits else -1


def without(bits: int, removed: int) -> int:
    """`bits & ~removed`, which Python is slow at because `~removed` is negative."""
    return bits ^ (bits & removed) if removed else bits
