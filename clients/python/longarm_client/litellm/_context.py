"""Builds a call's context from simple measures and the caller's own keys, never from its text."""

from collections.abc import Mapping
from typing import Any

CONTEXT_KEY = "longarm_context"
"""The key in a call's `metadata` under which the caller may add to the context."""

_MEDIA = frozenset(
    {"image_url", "image", "input_image", "input_audio", "file", "input_file", "document"}
)


def context_of(call: Mapping[str, Any], metadata: Mapping[str, Any]) -> dict[str, Any]:
    """`call` has the arguments of a chat completion, or of the Responses or the Messages API."""
    given = call.get("messages") or call.get("input") or []
    messages = given if isinstance(given, list) else [{"content": given}]
    contents = [one.get("content") for one in messages if isinstance(one, Mapping)]
    contents += call.get("system"), call.get("instructions")
    parts = [part for one in contents for part in (one if isinstance(one, list) else [one])]
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
    measures = {
        "characters": float(sum(len(text) for text in texts if isinstance(text, str))),
        "messages": float(len(messages)),
        "tools": bool(call.get("tools") or call.get("functions")),
        "media": any(isinstance(one, Mapping) and str(one.get("type")) in _MEDIA for one in parts),
        "structured": bool(call.get("response_format")),
        "stream": bool(call.get("stream")),
    }
    named = metadata.get(CONTEXT_KEY) or {}
    return measures | (dict(named) if isinstance(named, Mapping) else {"named": named})
