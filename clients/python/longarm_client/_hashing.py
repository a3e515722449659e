"""The hash that the server and the SDKs share. It spreads texts evenly, and is not cryptographic.

It decides each subject's group, so it must never change.
"""

from zlib import crc32


def text_hash(salt: str, text: str) -> int:
    """A CRC-32, which every language provides, followed by `mix`."""
    return mix(crc32(f"{salt}{text}".encode("utf-8", "replace")))


def hash_bucket(salt: str, subject: str) -> float:
    """A number in [0, 1). The subject is in the holdout if it is below the holdout's share."""
    return text_hash(salt, subject) / 2**32


def mix(bits: int, mask: int = 0xFFFFFFFF) -> int:
    """MurmurHash3's finaliser. A CRC alone is linear, so similar texts would get related hashes.

    To mix many values at once, pack them into one integer with 64 bits for each, and give a `mask`
    that selects the low 32 bits of each.
    """
    bits = (bits ^ bits >> 16 & mask) * 0x85EBCA6B & mask
    bits = (bits ^ bits >> 13 & mask) * 0xC2B2AE35 & mask
    return bits ^ bits >> 16 & mask
