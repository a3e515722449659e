"""Loads the YAML of `longarm apply`, so that names stay as they were typed."""

from collections.abc import Iterator, Sequence
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode

_TEXT, _NULL, _MERGE = (f"tag:yaml.org,2002:{kind}" for kind in ("str", "null", "merge"))

_NAMES = [("arms", "*"), ("arms", "*", "name"), ("segments", "*")]
_NAMES_OR_NULL = [("holdout", "arm"), ("paused_on",)]


def load_yaml(content: bytes) -> Any:
    """Plain YAML would read the names 1.10, 010 and null as 1.1, 10 and None."""
    yaml = YAML(typ="safe", pure=True)
    if (root := yaml.compose(content)) is None:
        return None
    names = list(_keys(root, set()))
    for path in [*_NAMES, *_NAMES_OR_NULL]:
        found = _at(root, ("experiments", "*", *path))
        names += [node for node in found if path in _NAMES or node.tag != _NULL]
    for node in names:
        if isinstance(node, ScalarNode) and node.tag != _MERGE:
            node.tag = _TEXT
    return yaml.constructor.construct_document(root)


def _keys(node: Node, seen: set[int]) -> Iterator[Node]:
    if id(node) not in seen:  # an alias is the same node again
        seen.add(id(node))
        if isinstance(node, MappingNode):
            yield from (key for key, _ in node.value)
        for _, child in _children(node):
            yield from _keys(child, seen)


def _at(node: Node, path: Sequence[str]) -> Iterator[Node]:
    if not path:
        yield node
        return
    for key, child in _children(node):
        if key == "<<":
            for merged in child.value if isinstance(child, SequenceNode) else [child]:
                yield from _at(merged, path)
        elif path[0] in ("*", key):
            yield from _at(child, path[1:])


def _children(node: Node) -> list[tuple[Any, Node]]:
    if isinstance(node, MappingNode):
        return [(key.value, child) for key, child in node.value]
    return list(enumerate(node.value)) if isinstance(node, SequenceNode) else []
