"""The packed package, installed in an empty folder, against the real service."""

import re
from pathlib import Path

import pytest

from longarm_client import Client
from tests.typescript.commands import run

MANUAL = Path(__file__).parents[2] / "docs" / "reference" / "typescript.md"


@pytest.mark.thorough
def test_the_manuals_examples_compile_and_run(package, tmp_path, server_url, unique_name):
    (tarball,) = package.glob("*.tgz")
    run("npm", "install", "--offline", "--no-audit", "--prefix", ".", tarball, cwd=tmp_path)
    assert [each.name for each in (tmp_path / "node_modules").glob("[!.]*")] == ["longarm-client"]

    examples = "\n".join(re.findall(r"```ts\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL))
    examples = re.sub('"(checkout|dosage)"', rf'"{unique_name}-\1"', examples)
    (tmp_path / "main.mts").write_text(examples.replace("http://127.0.0.1:8000", server_url))
    strict = ["--strict", "--skipDefaultLibCheck", "--module", "nodenext", "main.mts"]
    run(package / "node_modules/.bin/tsc", *strict, cwd=tmp_path)
    run("node", "main.mjs", cwd=tmp_path)
    with Client(server_url) as client:
        assert client.report(f"{unique_name}-checkout")["learned"] == 4
        assert client.report(f"{unique_name}-dosage")["learned"] == 1
