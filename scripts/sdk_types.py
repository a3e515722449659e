"""Writes the SDKs' types in Python and in TypeScript."""

import json
import re
import sys
import textwrap

from scripts.formatting import NODE_TOOLS, pipe
from scripts.sdk_schema import SdkTypes

_PYTHON_OPTIONS = (
    *("--input-file-type", "openapi", "--output-model-type", "typing.TypedDict"),
    *("--target-python-version", "3.11", "--enum-field-as-literal", "all"),
    *("--use-schema-description", "--use-field-description", "--use-single-line-docstring"),
    *("--disable-future-imports", "--disable-timestamp", "--no-formatters", "--ignore-pyproject"),
    "--no-use-closed-typed-dict",  # Python 3.11 would need typing_extensions for it
)


def python_source(types: SdkTypes) -> str:
    command = (sys.executable, "-m", "datamodel_code_generator", *_PYTHON_OPTIONS)
    output = pipe(json.dumps(types.document()), *command)
    header, *classes = re.split(r"(?m)^(?=class )", output[output.index("from typing") :])
    imports, _, aliases = header.partition("\n")
    parts = [
        "from collections.abc import Mapping, Sequence",
        imports,
        f"__all__ = {list(types.schemas)}",
        aliases,
    ]
    for source in classes:
        if source.removeprefix("class ").partition("(")[0] in types.arguments:
            source = source.replace("list[", "Sequence[").replace("dict[", "Mapping[")
        parts.append(source)
    return "\n".join(parts)


def typescript_source(types: SdkTypes) -> str:
    """openapi-typescript nests all types in one interface. This exports each under its own name."""
    output = pipe(json.dumps(types.document()), NODE_TOOLS / "openapi-typescript", "--immutable")
    nested = output.partition("    schemas: {\n")[2].partition("    };\n    responses:")[0]
    source = re.sub(r"(?m)^readonly (\w+):", r"export type \1 =", textwrap.dedent(nested))
    source = re.sub(r'components\["schemas"\]\["(\w+)"\]', r"\1", source)
    source = re.sub(r"(?m)^( +)readonly ", r"\1", source)  # only arrays should be read-only
    source = re.sub(r"(?m)^ *(/\*\* @enum .*\*/|\* @enum .*)\n", "", source)
    source = re.sub(r"@description |(?<=\*)    (?= \S)", "", source)
    # A value whose type is an interface fits `object`, but does not fit an index signature.
    source = re.sub(r"\{\s*\[key: string\]: unknown;\s*\}", "object", source)
    parts = []
    for part in re.split(r"(?m)(?<=;)\n(?=/\*\*|export )", source):
        if re.findall(r"export type (\w+)", part)[0] not in types.arguments:
            part = part.replace("readonly ", "")
        parts.append(part)
    return "\n\n".join(parts)
