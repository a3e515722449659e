import numpy as np
import pytest

from longarm.database import codec


def test_plain_data_comes_back_to_the_last_bit():
    matrix = np.random.default_rng(0).normal(size=(3, 4)).T
    data = {"z": [None, True, 2**63, 0.1 + 0.2, -np.inf, "é"], "a": np.float64(5e-324), "m": matrix}

    decoded = codec.decode(codec.encode(data))

    assert list(decoded) == ["z", "a", "m"]
    assert (decoded["z"], decoded["a"]) == (data["z"], 5e-324)
    assert np.array_equal(decoded["m"], matrix)
    assert decoded["m"].flags.writeable


@pytest.mark.parametrize("value", [object(), np.array([object()])])
def test_anything_else_is_refused(value):
    with pytest.raises(TypeError, match="not plain data"):
        codec.encode(value)
