"""MessagePack with numpy arrays, as the readers' states were stored in 0.2.0."""

from typing import Any

import numpy as np
from msgspec import msgpack

_ARRAY = 1


def _to_array(_: int, blob: memoryview) -> Any:
    dtype, shape, data = msgpack.decode(blob)
    return np.frombuffer(data, dtype).reshape(shape).copy()


def _from_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return msgpack.Ext(_ARRAY, msgpack.encode([value.dtype.str, value.shape, value.tobytes()]))


decode = msgpack.Decoder(ext_hook=_to_array).decode
encode = msgpack.Encoder(enc_hook=_from_array).encode
