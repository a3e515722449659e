"""The comparisons themselves: each passes an addition, and fails a removal or a narrowing."""

from types import SimpleNamespace
from typing import Annotated, Literal

import pytest
import typer

from tests.compatibility.differences import differences
from tests.compatibility.surfaces import commands, openapi, python_sdk

TEXT, NUMBER, NULL = {"type": "string"}, {"type": "number"}, {"type": "null"}


def record(*required, **fields):
    return {"type": "object", "properties": fields, "required": list(required)}


def either(*schemas):
    return {"anyOf": list(schemas)}


def named(*values):
    return TEXT | {"enum": list(values)}


def listing(schema):
    return {"type": "array", "items": schema}


def document(sent=TEXT, answered=TEXT, status="200", path="/a", **operation):
    def body(name):
        schema = {"$ref": f"#/components/schemas/{name}"}
        return {"content": {"application/json": {"schema": schema}}}

    operation = {"requestBody": body("Sent"), "responses": {status: body("Answered")}} | operation
    schemas = {"Sent": sent, "Answered": answered}
    return {"paths": {path: {"post": operation}}, "components": {"schemas": schemas}}


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (record(a=TEXT), record(a=TEXT, b=TEXT)),
        (record("a", a=TEXT), record(a=TEXT)),
        (record(a=TEXT), record(a=either(TEXT, NULL))),
        (record() | {"additionalProperties": False}, record()),
        (record() | {"additionalProperties": TEXT}, record()),
        (record(a=NUMBER), record(a=NUMBER | {"default": 1})),
        (named("a"), named("a", "b")),
        (named("a"), TEXT),
        (TEXT, {}),
        (TEXT | {"pattern": "^a"}, TEXT),
        (TEXT | {"maxLength": 1}, TEXT | {"maxLength": 2}),
        ({"type": "integer"}, NUMBER),
        (NUMBER | {"minimum": 1}, NUMBER | {"minimum": 0}),
        (NUMBER | {"exclusiveMaximum": 1}, NUMBER | {"maximum": 1}),
        (listing(TEXT) | {"minItems": 1}, listing(TEXT)),
        (listing(either(TEXT, record(a=TEXT))), listing(either(TEXT, record(a=TEXT, b=TEXT)))),
        (record(kind={"const": "a"}), either(*(record(kind={"const": kind}) for kind in "ab"))),
    ],
)
def test_a_request_may_widen_and_not_narrow(narrow, wide):
    assert not list(openapi.breaks(document(sent=narrow), document(sent=wide)))
    assert list(openapi.breaks(document(sent=wide), document(sent=narrow)))


@pytest.mark.parametrize(
    ("less", "more"),
    [
        (record(a=TEXT), record("b", a=TEXT, b=TEXT)),
        (record(a=TEXT), record("a", a=TEXT)),
        (named("a"), named("a", "b")),
        (TEXT, TEXT | {"format": "date-time"}),
        (listing(record()), listing(record(a=TEXT))),
    ],
)
def test_an_answer_may_gain_and_not_lose(less, more):
    assert not list(openapi.breaks(document(answered=less), document(answered=more)))
    assert list(openapi.breaks(document(answered=more), document(answered=less)))


LIMIT = {"name": "limit", "in": "query", "schema": NUMBER}


@pytest.mark.parametrize(
    ("then", "now", "complaint"),
    [
        ({}, {"path": "/b"}, "POST /a is gone"),
        ({}, {"status": "201"}, "POST /a 200 is gone"),
        ({}, {"answered": either(TEXT, NULL)}, "POST /a 200 can now be null"),
        ({}, {"security": [{"key": []}]}, "POST /a now needs a key"),
        ({"parameters": [LIMIT]}, {}, "POST /a parameters.query:limit is gone"),
        (
            {},
            {"parameters": [LIMIT | {"required": True}]},
            "POST /a parameters.query:limit is now required",
        ),
    ],
)
def test_an_operation_keeps_its_terms(then, now, complaint):
    assert list(openapi.breaks(document(**then), document(**now))) == [complaint]


def test_only_what_the_docs_show_is_held():
    then = document(answered=record("a", "b", a=named("x", "y"), b=TEXT))
    now = document(answered=record("a", a=named("x")))
    assert not list(openapi.breaks(openapi.shown(then, {"a", "x"}), now))
    assert len(list(openapi.breaks(openapi.shown(then, {"a", "x", "y"}), now))) == 1
    assert list(openapi.breaks(openapi.shown(then, {"a", "b"}), now))

    then = python_sdk.describe(SimpleNamespace(__all__=["act"], act=lambda a, b=1: 0))
    now = python_sdk.describe(SimpleNamespace(__all__=["act"], act=lambda a: 0))
    assert not list(python_sdk.breaks(python_sdk.shown(then, {"act"}), now))
    assert list(python_sdk.breaks(python_sdk.shown(then, {"act", "b"}), now))


def python_breaks(then, now):
    modules = (SimpleNamespace(__all__=["act"], act=function) for function in (then, now))
    return list(python_sdk.breaks(*map(python_sdk.describe, modules)))


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (lambda a: 0, lambda a, b=1: 0),
        (lambda a: 0, lambda a=1: 0),
        (lambda *, a: 0, lambda a: 0),
        (lambda a: 0, lambda a, **more: 0),
    ],
)
def test_a_signature_may_widen_and_not_narrow(narrow, wide):
    assert not python_breaks(narrow, wide)
    assert python_breaks(wide, narrow)


async def awaited(a, b=1):
    pass


@pytest.mark.parametrize(
    "now",
    [
        lambda a, c=1: 0,
        lambda a, b=2: 0,
        lambda a, c=0, b=1: 0,
        lambda a, /, b=1: 0,
        lambda a, b=1, *, c: 0,
        awaited,
    ],
)
def test_a_signature_keeps_its_names_places_and_defaults(now):
    assert python_breaks(lambda a, b=1: 0, now)


def command(type_, *flags, **option):
    app = typer.Typer(add_completion=False)

    @app.command()
    def serve(value: Annotated[type_, typer.Option("--value", *flags, **option)] = None):
        pass

    return commands.describe(app)


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (command(str), command(str, "-v")),
        (command(str), command(str, envvar="VALUE")),
        (command(str), command(list[str])),
        (command(int), command(float)),
        (command(int, min=1), command(int, min=0)),
        (command(int, max=1), command(int)),
        (command(Literal["a"]), command(Literal["a", "b"])),
        (command(Literal["a"]), command(str)),
    ],
)
def test_a_flag_may_widen_and_not_narrow(narrow, wide):
    assert not list(commands.breaks(narrow, wide))
    assert list(commands.breaks(wide, narrow))


def test_json_may_gain_fields_and_differ_where_it_is_told_to():
    then = {"rows": [{"id": 1, "mean": 1.0}]}
    now = {"rows": [{"id": 2, "mean": 1 + 1e-12, "new": 0}]}
    assert not list(differences(then, now, ignored={"id"}, tolerance=1e-9))
    assert len(list(differences(then, now))) == 2


@pytest.mark.parametrize(
    ("then", "now"), [({"id": 1}, {}), ([1], [1, 2]), (True, 1), (None, {}), ({}, None)]
)
def test_json_may_not_lose_or_change(then, now):
    assert list(differences(then, now, ignored={"id"}))
