"""The hash that the server and the SDKs share. It spreads texts evenly, and keeps no secret."""

from zlib import crc32


def text_hash(salt: str, text: str) -> int:
    """A CRC, which every language has, and MurmurHash3's last step, since a CRC is linear."""
    bits = crc32(f"{salt}{text}".encode())
    bits = (bits ^ bits >> 16) * 0x85EBCA6B & 0xFFFFFFFF
    bits = (bits ^ bits >> 13) * 0xC2B2AE35 & 0xFFFFFFFF
    return bits ^ bits >> 16


def hash_bucket(salt: str, subject: str) -> float:
    """From 0 up to 1. A subject is in the holdout if it is below the holdout's share."""
    return text_hash(salt, subject) / 2**32
