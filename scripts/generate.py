"""Writes the generated files. With `--check`, it only fails if one of them is out of date."""

import argparse
import sys

from longarm.server.app import create_app
from longarm.server.config import ServerConfig
from scripts.async_clients import async_source
from scripts.formatting import ROOT, formatted
from scripts.sdk_schema import select_types
from scripts.sdk_types import python_source, typescript_source

_PYTHON = "clients/python/longarm_client"
_ASYNC_MODULES = {
    f"{_PYTHON}/_async_client.py": f"{_PYTHON}/_client.py",
    f"{_PYTHON}/_private/async_client.py": f"{_PYTHON}/_private/client.py",
}
"""Each async module, and the blocking module that it is generated from."""


def generated_files() -> dict[str, str]:
    """The right text of each generated file, by its path in the repository."""
    types = select_types(create_app(ServerConfig(), []).openapi())
    origin = "the service's OpenAPI schema"
    files = {
        f"{_PYTHON}/types/_api.py": _notice("#", origin) + python_source(types),
        "clients/typescript/src/types.ts": _notice("//", origin) + typescript_source(types),
    }
    for path, blocking in _ASYNC_MODULES.items():
        source = async_source((ROOT / blocking).read_text("utf-8"))
        files[path] = _notice("#", blocking.removeprefix(f"{_PYTHON}/")) + source
    return {path: formatted(path, text) for path, text in files.items()}


def _notice(comment_sign: str, origin: str) -> str:
    return f"{comment_sign} Generated from {origin} by `make generate`. Do not edit.\n\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing")
    only_check = parser.parse_args().check
    stale = {
        path: text
        for path, text in generated_files().items()
        if not (ROOT / path).exists() or (ROOT / path).read_text("utf-8") != text
    }
    if stale and only_check:
        sys.exit("\n  ".join(["These files are out of date. Run `make generate`.", *stale]))
    for path, text in stale.items():
        (ROOT / path).write_text(text, "utf-8", newline="\n")
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()
