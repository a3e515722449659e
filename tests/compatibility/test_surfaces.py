"""What a release's docs show still exists, and accepts everything that it accepted."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from longarm_client import Client
from tests.compatibility import documented, typescript
from tests.compatibility.differences import assert_none, differences
from tests.compatibility.surfaces import commands, metrics, openapi, python_sdk

BROKEN_ON_PURPOSE = (
    # Only for an experiment that was created without that arm, which 0.1.0 refused.
    "holdout.arm can now be null",
    # A patch could never change the seed, so such a value was always refused.
    "body.seed has a tighter minimum",
    "body.seed has a tighter maximum",
    # None stands for "laplace", unless there is a `context`.
    "mechanism's default was 'laplace', and is None",
)
"""The endings of complaints about deliberate changes. If such a change can affect a program, the
changelog has an upgrade step for it."""


@pytest.fixture(scope="module")
def names(release):
    return documented.names(release)


def assert_kept(surface, then, now, names):
    found = surface.breaks(surface.shown(then, names), now)
    assert_none(one for one in found if not one.endswith(BROKEN_ON_PURPOSE))


def test_the_openapi_schema(release, names, admin_api):
    today = admin_api.ok("GET", "/openapi.json")
    assert_kept(openapi, release.read("openapi.json.xz"), today, names)


def test_the_metrics(release, names, admin_api):
    then = {name: facts for name, facts in release.read("metrics.json").items() if name in names}
    assert_none(differences(then, metrics.describe(admin_api)))


def test_the_python_sdk(release, names):
    assert_kept(python_sdk, release.read("python.json"), python_sdk.describe(), names)


def test_the_commands(release, names):
    assert_kept(commands, release.read("commands.json"), commands.describe(), names)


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
def test_the_typescript_sdk(release, names, tmp_path):
    typescript.require_tools()
    shutil.copytree(release.folder / "typescript", tmp_path / "then")
    shutil.copytree(typescript.PACKAGE / "src", tmp_path / "now")
    shutil.copy(Path(openapi.__file__).with_name("kept.ts"), tmp_path)
    lines = [
        'import type { Fits, Paths } from "./kept.js";',
        'import * as then from "./then/index.js";',
        'import * as now from "./now/index.js";',
        f"type Shown = {' | '.join(map(repr, sorted(names)))};",
    ]
    for name, is_type in exports(tmp_path / "then" / "index.d.ts"):
        if name in names:
            old, new = (f"{'' if is_type else 'typeof '}{sdk}.{name}" for sdk in ("then", "now"))
            lost = f'Exclude<Paths<{old}, Shown, "{name}">, Paths<{new}, Shown, "{name}">>'
            lines.append(f"type LostOf{name} = Fits<{lost}, never>;")
    assert "type LostOfClient" in "".join(lines)
    (tmp_path / "check.ts").write_text("\n".join(lines))
    typescript.compile_(tmp_path / "check.ts", "--noEmit")


@pytest.mark.thorough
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
