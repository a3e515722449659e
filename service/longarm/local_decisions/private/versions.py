"""A table's version, which is the table itself with its expiry and the server's signature."""

import hmac
from base64 import urlsafe_b64decode, urlsafe_b64encode

from msgspec import Struct, msgpack

from longarm.common.errors import InvalidRequestError, WindowClosedError
from longarm.common.instants import SECOND, Instant
from longarm.experiments.model import Experiment
from longarm.private_context.arm_table import ArmTable
from longarm_client._hashing import text_hash

_LONGEST_OUTAGE_SECONDS = 30 * 86_400
"""A device may use a table for this long, and still have its reports counted."""
_EXPIRY_STEP_SECONDS = 3_600
"""Expiries are rounded, so that a table's version does not say when it was fetched."""
_SIGNATURE_BYTES = 16


class _Signed(Struct, array_like=True):
    expires_at_seconds: int
    arm_hashes: list[int]
    weight_bytes: bytes
    centre_steps: int


def version_of(experiment: Experiment, table: ArmTable, now: Instant) -> str:
    """A report's id is kept until its table expires, so retention shortens a table's life."""
    settings = experiment.settings
    outage = min(settings.retention_seconds or _LONGEST_OUTAGE_SECONDS, _LONGEST_OUTAGE_SECONDS)
    step, feedback = min(_EXPIRY_STEP_SECONDS, outage / 2), settings.feedback
    expiry = now / SECOND // step * step + outage + feedback.window_seconds + feedback.lag_seconds
    hashes = [text_hash("", arm) for arm in table.arms]
    body = msgpack.encode(_Signed(round(expiry), hashes, table.weight_bytes, table.centre_steps))
    return urlsafe_b64encode(_signature(experiment, body) + body).decode()


def read_version(experiment: Experiment, version: str) -> tuple[ArmTable, Instant]:
    """The table, and when it expires."""
    try:
        whole = urlsafe_b64decode(version)
    except ValueError:
        whole = b""
    signature, body = whole[:_SIGNATURE_BYTES], whole[_SIGNATURE_BYTES:]
    is_signed = hmac.compare_digest(signature, _signature(experiment, body))
    if not (is_signed and experiment.state.local.signing_key):
        raise InvalidRequestError(
            "version: this experiment has published no such table since it was created or reset"
        )
    signed = msgpack.decode(body, type=_Signed)
    known = *experiment.state.removed, *(arm.name for arm in experiment.settings.arms)
    names = {text_hash("", name): name for name in known}
    if not names.keys() >= set(signed.arm_hashes):
        raise WindowClosedError("version: its table has an arm that was removed long ago")
    arms = tuple(names[one] for one in signed.arm_hashes)
    table = ArmTable(arms, signed.weight_bytes, signed.centre_steps)
    return table, signed.expires_at_seconds * SECOND


def _signature(experiment: Experiment, body: bytes) -> bytes:
    return hmac.digest(experiment.state.local.signing_key, body, "sha256")[:_SIGNATURE_BYTES]
