"""The HTTP API, as its OpenAPI schema describes it.

A request that was valid must stay valid and keep its defaults. An answer must keep its fields,
their types and their named values; it may gain fields and named values, but no field may take on a
new type, such as null.
"""

import math

from tests.compatibility.differences import differences

_LOWER = {"minimum": -math.inf, "minLength": 0, "minItems": 0, "minProperties": 0}
_UPPER = dict.fromkeys(["maximum", "maxLength", "maxItems", "maxProperties"], math.inf)
_EXCLUSIVE = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
# One of these cannot be told to be wider than another, so it may only stay or go.
_OPAQUE = ("const", "pattern", "format", "multipleOf", "uniqueItems", "propertyNames", "allOf")


def shown(part, names):
    """The document, or a part of it, without the fields, parameters and values of other names."""
    if isinstance(part, list):
        return [shown(one, names) for one in part]
    if not isinstance(part, dict):
        return part
    kept = {}
    for key, value in part.items():
        match key, value:
            case "paths", dict():
                value = {path: one for path, one in value.items() if _words(path) <= names}
            case "properties", dict():
                needed = {*names, *part.get("required", ())} if _is_request(part) else names
                value = {name: one for name, one in value.items() if name in needed}
            case "parameters", list():
                value = [one for one in value if one.get("required") or one["name"] in names]
            case "required", list() if not _is_request(part):
                value = [name for name in value if name in names]
            case "enum", list() if names.intersection(value):
                value = [one for one in value if one in names]
        kept[key] = shown(value, names)
    return kept


def _words(path):
    return {word for word in path.split("/") if word.isalpha()}


def _is_request(schema):
    """Only requests refuse unknown fields. What one requires, every program sends."""
    return schema.get("additionalProperties") is False


def breaks(then, now):
    comparison = _Comparison(then, now)
    for path, operations in then["paths"].items():
        for method, old in operations.items():
            where = f"{method.upper()} {path}"
            if new := now["paths"].get(path, {}).get(method):
                yield from comparison.operation(old, new, where)
            else:
                yield f"{where} is gone"


class _Comparison:
    def __init__(self, then, now):
        self._then, self._now = then, now

    def operation(self, old, new, where):
        if new.get("security") and not old.get("security"):
            yield f"{where} now needs a key"
        yield from self._schema(_parameters(old), _parameters(new), f"{where} parameters", True)
        old_body, new_body = old.get("requestBody", {}), new.get("requestBody", {})
        if new_body.get("required") and not old_body.get("required"):
            yield f"{where} now needs a body"
        yield from self._content(old_body, new_body, f"{where} body", True)
        for status, response in old["responses"].items():
            if status in new["responses"]:
                yield from self._content(response, new["responses"][status], f"{where} {status}")
            else:
                yield f"{where} {status} is gone"

    def _content(self, old, new, where, sent=False):
        for media_type, content in old.get("content", {}).items():
            if media_type in new.get("content", {}):
                schemas = content.get("schema", {}), new["content"][media_type].get("schema", {})
                yield from self._schema(*schemas, where, sent)
            else:
                yield f"{where} as {media_type} is gone"

    def _schema(self, old, new, where, sent):
        """`sent` is true of what a program sends, and false of what it is answered."""
        if sent and "default" in old:
            yield from differences(old["default"], new.get("default"), f"{where}'s default")
        olds, news = _alternatives(old, self._then), _alternatives(new, self._now)
        for one in olds:
            fitting = [other for other in news if _covers(other, one, sent)]
            attempts = [list(self._alternative(one, other, where, sent)) for other in fitting]
            lost = one.get("const", one.get("type", "anything"))
            yield from min(attempts, key=len, default=[f"{where} can no longer be {lost}"])
        for other in [] if sent else news:
            if not any(_type_covers(one, other) for one in olds):
                yield f"{where} can now be {other.get('type', 'anything')}"

    def _alternative(self, old, new, where, sent):
        if sent:
            yield from _narrowings(old, new, where)
        else:
            for name in sorted({*old.get("required", ())} - {*new.get("required", ())}):
                yield f"{where}.{name} may now be missing"
            if "format" in old and old["format"] != new.get("format"):
                yield f"{where} is no longer a {old['format']}"
        for name, field in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self._schema(field, new["properties"][name], f"{where}.{name}", sent)
            else:
                yield f"{where}.{name} is gone"
        for part in ("items", "additionalProperties"):
            inner = [{} if (each := s.get(part, True)) is True else each for s in (old, new)]
            if False not in inner and any(inner):
                yield from self._schema(*inner, f"{where}[]", sent)


def _parameters(operation):
    """As the schema of one object."""
    named = {f"{each['in']}:{each['name']}": each for each in operation.get("parameters", ())}
    return {
        "type": "object",
        "properties": {name: each["schema"] for name, each in named.items()},
        "required": [name for name, each in named.items() if each.get("required")],
    }


def _alternatives(schema, document):
    """The plain schemas of which this is the union. Each value of an enum is one."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return _alternatives(document["components"]["schemas"][name], document)
    if union := schema.get("anyOf") or schema.get("oneOf"):
        shared = {key: schema[key] for key in schema.keys() - {"anyOf", "oneOf"}}
        return [shared | one for member in union for one in _alternatives(member, document)]
    if "enum" in schema:
        return [schema | {"const": value} for value in schema["enum"]]
    return [schema]


def _type_covers(wide, narrow):
    types = wide.get("type"), narrow.get("type")
    return types[0] in (None, types[1]) or types == ("number", "integer")


def _covers(new, old, sent):
    """Whether `new` is what has become of `old`."""
    if not sent and "type" not in old:
        return True
    tags = [each.get("properties", {}).get("kind", {}).get("const") for each in (old, new)]
    return (
        _type_covers(new, old)
        and ("const" not in new or new["const"] == old.get("const"))
        and (None in tags or tags[0] == tags[1])
    )


def _narrowings(old, new, where):
    for limits, sign in ((_LOWER, 1), (_UPPER, -1)):
        for key, loosest in limits.items():
            if "const" not in old and _limit(new, key, loosest, sign) > _limit(
                old, key, loosest, sign
            ):
                yield f"{where} has a tighter {key}"
    for key in _OPAQUE:
        if key in new and new[key] != old.get(key):
            yield f"{where} has another {key}"
    for name in sorted({*new.get("required", ())} - {*old.get("required", ())}):
        yield f"{where}.{name} is now required"
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield f"{where} now refuses other fields"


def _limit(schema, key, loosest, sign):
    """A value that is greater where the limit is tighter."""
    if (exclusive := _EXCLUSIVE.get(key)) in schema:
        return sign * schema[exclusive], True
    return sign * schema.get(key, loosest), False
