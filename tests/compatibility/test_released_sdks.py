"""A release's own SDKs pass that release's live tests against today's server."""

import os
import subprocess
import sys

import pytest

from tests.compatibility import typescript
from tests.support.requirements import require
from tests.support.source import extract, find_commit

pytestmark = pytest.mark.thorough

# This replaces the release's conftest.py, which would start the release's own server.
_CONFTEST = """
import uuid
from pathlib import Path

import pytest

import longarm_client

assert Path(longarm_client.__file__).is_relative_to(Path(__file__).parents[1])


@pytest.fixture
def server_url():
    return {url!r}


@pytest.fixture
def sqlite_api():
    from tests.support.api import Api

    with Api({url!r}) as api:
        yield api


@pytest.fixture
def admin_api():
    from tests.support.api import Api

    with Api({admin.url!r}, {admin.key!r}) as api:
        yield api


@pytest.fixture
def unique_name():
    return "test-" + uuid.uuid4().hex
"""


@pytest.fixture
def source(release, sqlite_api, admin_api, tmp_path):
    commit = release.facts["commit"]
    require(find_commit(commit), "the project's git history")
    folder = tmp_path / "release"
    folder.mkdir()
    extract(commit, folder)
    conftest = _CONFTEST.format(url=sqlite_api.url, admin=admin_api)
    (folder / "tests" / "conftest.py").write_text(conftest)
    return folder


def assert_passes(source, tests):
    # With CI set, a test that lacks something fails instead of skipping.
    environment = os.environ | {"PYTHONPATH": str(source / "clients" / "python"), "CI": "true"}
    command = [sys.executable, "-m", "pytest", "-q", f"--basetemp={source / 'scratch'}", tests]
    done = subprocess.run(command, cwd=source, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_python_sdk(source):
    assert_passes(source, "tests/client/test_live.py")


def test_the_typescript_sdk(source):
    typescript.require_tools()
    (source / "clients/typescript/node_modules").symlink_to(typescript.PACKAGE / "node_modules")
    assert_passes(source, "tests/typescript/test_package.py")
