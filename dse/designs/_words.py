"""Byte strings as the 64-bit words of a stream, lowest byte first."""

from collections.abc import Iterable

WORD_BYTES = 8


def to_words(data: bytes) -> list[int]:
    starts = range(0, len(data), WORD_BYTES)
    return [int.from_bytes(data[at : at + WORD_BYTES], "little") for at in starts]


def to_bytes(words: Iterable[int]) -> bytes:
    """Any flags above a word's 64 bits are dropped."""
    return b"".join((word % (1 << 8 * WORD_BYTES)).to_bytes(WORD_BYTES, "little") for word in words)
