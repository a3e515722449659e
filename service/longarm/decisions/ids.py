"""Encodes and parses the `decision_id` by which an application refers to a decision."""

import re
import struct
from binascii import a2b_base64, b2a_base64
from collections.abc import Sequence
from hashlib import blake2b

from longarm.common.errors import DecisionNotFoundError
from longarm.common.logs import Log
from longarm.decisions.model import Decision
from longarm.experiments.model import Experiment

ParsedId = tuple[int, int, int, int]
"""The experiment's id and generation, the decision's serial, and 64 secret random bits."""

_LAYOUT = struct.Struct(">iiqq")
_LENGTH = _LAYOUT.size * 4 // 3
_TO_URL, _FROM_URL = bytes.maketrans(b"+/", b"-_"), bytes.maketrans(b"-_", b"+/")
_RANDOM_PART = r"[\w-]{22,64}"
_LOCAL_ID = re.compile(r"(\d{1,9})\.(\d{1,9})\." + _RANDOM_PART, re.ASCII)
_PRIVATE = "private-"


def ids_of(log: Log, decisions: Sequence[Decision]) -> list[str]:
    (id_, generation), pack = log, _LAYOUT.pack
    packed = b"".join([pack(id_, generation, one.serial, one.choice.token) for one in decisions])
    text = b2a_base64(packed, newline=False).translate(_TO_URL).decode()
    return [
        one.choice.local_id or _PRIVATE * one.choice.private + text[at : at + _LENGTH]
        for one, at in zip(decisions, range(0, len(text), _LENGTH), strict=True)
    ]


def parse_id(text: str) -> ParsedId:
    try:
        packed = text.removeprefix(_PRIVATE).encode().translate(_FROM_URL)
        parts: ParsedId = _LAYOUT.unpack(a2b_base64(packed, strict_mode=True))
    except (ValueError, struct.error):
        raise DecisionNotFoundError from None
    if text[-1] == "=":  # some versions of the decoder ignore padding
        raise DecisionNotFoundError
    return parts


def local_prefix(log: Log) -> str:
    """The prefix of the ids that SDKs make themselves. No other id contains a full stop."""
    return f"{log.experiment_id}.{log.generation}."


def local_id_pattern(log: Log) -> re.Pattern[str]:
    return re.compile(re.escape(local_prefix(log)) + _RANDOM_PART, re.ASCII)


def local_log(decision_id: str) -> tuple[int, int] | None:
    """The experiment's id and generation in an id that an SDK made, or None for any other id."""
    found = _LOCAL_ID.fullmatch(decision_id)
    return (int(found[1]), int(found[2])) if found else None


def erased_form(experiment: Experiment, id_: str) -> str:
    """The hash that replaces a request or feedback id at an erasure, so that retries
    still match.
    """
    return "\x01" + blake2b(id_.encode(), key=experiment.seed[:32], digest_size=16).hexdigest()
