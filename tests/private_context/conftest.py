from tests.client.conftest import connect, wire

__all__ = ["connect", "wire"]
