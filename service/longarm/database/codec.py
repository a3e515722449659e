"""Encodes plain data as MessagePack, with numpy arrays as an extension type.

This keeps every float to the last bit, and writes a matrix at the speed of a copy. Unlike a pickle,
reading it runs no code.
"""

from typing import Any

import numpy as np
from msgspec import msgpack

_ARRAY = 1


def _from_numpy(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return msgpack.Ext(_ARRAY, msgpack.encode([value.dtype.str, value.shape, value.tobytes()]))
    raise TypeError(f"{type(value).__name__} is not plain data")


def _to_numpy(code: int, blob: memoryview) -> Any:
    if code != _ARRAY:
        raise ValueError(f"unknown extension type {code}")
    dtype, shape, data = msgpack.decode(blob)
    return np.frombuffer(data, dtype).reshape(shape).copy()


encode = msgpack.Encoder(enc_hook=_from_numpy).encode
decode = msgpack.Decoder(ext_hook=_to_numpy).decode
