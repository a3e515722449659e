"""What a program could use of a release is still there, and takes all that it took."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from longarm_client import Client
from tests.compatibility import typescript
from tests.compatibility.differences import assert_none, differences
from tests.compatibility.surfaces import commands, metrics, openapi, python_sdk


def test_the_openapi_schema(release, admin_api):
    today = admin_api.ok("GET", "/openapi.json")
    found = openapi.breaks(release.read("openapi.json.xz"), today)
    # That is so only for an experiment that was created without one, which 0.1.0 refused.
    assert_none([one for one in found if not one.endswith("holdout.arm can now be null")])


def test_the_metrics(release, admin_api):
    assert_none(differences(release.read("metrics.json"), metrics.describe(admin_api)))


def test_the_python_sdk(release):
    assert_none(python_sdk.breaks(release.read("python.json"), python_sdk.describe()))


def test_the_commands(release):
    assert_none(commands.breaks(release.read("commands.json"), commands.describe()))


def exports(file):
    """Each name that a file of declarations exports, and whether it is only a type."""
    text = file.read_text()
    for only_types, names in re.findall(r"export (type )?\{(.*?)\}", text):
        for is_type, name in re.findall(r"(type )?(\w+)", names):
            yield name, bool(only_types or is_type)
    for name in re.findall(r"^export (?:interface|type) (\w+)", text, re.MULTILINE):
        yield name, True
    for path in re.findall(r'export (?:type )?\* from "(.*?)\.js"', text):
        yield from exports(file.parent / f"{path}.d.ts")


@pytest.mark.thorough
def test_the_typescript_sdk(release, tmp_path):
    typescript.require_tools()
    shutil.copytree(release.folder / "typescript", tmp_path / "then")
    shutil.copytree(typescript.PACKAGE / "src", tmp_path / "now")
    shutil.copy(Path(openapi.__file__).with_name("kept.ts"), tmp_path)
    lines = [
        'import type { Fits, Paths, Use } from "./kept.js";',
        'import * as then from "./then/index.js";',
        'import * as now from "./now/index.js";',
    ]
    for name, is_type in exports(tmp_path / "then" / "index.d.ts"):
        if is_type:
            old, new = f"then.{name}", f"now.{name}"
            lines.append(f"type {name}Fits = Fits<{old}, {new}>;")
        else:
            old, new = f"typeof then.{name}", f"typeof now.{name}"
            lines.append(f"type {name}Fits = Fits<Use<{new}>, Use<{old}>>;")
        lost = f'Exclude<Paths<{old}, "{name}">, Paths<{new}, "{name}">>'
        lines.append(f"type LostOf{name} = Fits<{lost}, never>;")
    assert "type LostOfClient" in "".join(lines)
    (tmp_path / "check.ts").write_text("\n".join(lines))
    typescript.compile_(tmp_path / "check.ts", "--noEmit")


@pytest.mark.parametrize("variable", ["LONGARM_KEY", "LONGARM_ADMIN_KEY"])
def test_commands_take_their_key_from_the_environment(admin_api, variable):
    environment = {name: value for name, value in os.environ.items() if "LONGARM_" not in name}
    environment |= {"LONGARM_URL": admin_api.url, variable: admin_api.key}
    command = [sys.executable, "-m", "longarm", "keys", "list"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_python_sdk_finds_its_server_in_the_environment(admin_api, monkeypatch):
    monkeypatch.setenv("LONGARM_URL", admin_api.url)
    monkeypatch.setenv("LONGARM_KEY", admin_api.key)
    name = admin_api.create()
    with Client() as client:
        assert client.get_experiment(name)["name"] == name
