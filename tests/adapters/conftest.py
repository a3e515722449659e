import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.api import Api
from tests.support.requirements import require

NODE = Path(__file__).parent / "node"


@pytest.fixture
def make_key(admin_api):
    def make(*experiments, role="server"):
        request = {"role": role, "experiments": experiments or None}
        return admin_api.ok("POST", "/keys", request)["key"]

    return make


@pytest.fixture
def anonymous(admin_api):
    """The server that asks for keys, with none."""
    with Api(admin_api.url) as api:
        yield api


@pytest.fixture
def run_node():
    """Runs a script in `node/`, and gives the JSON that it printed."""
    require(shutil.which("node"), "Node.js 20+")
    require((NODE / "node_modules").is_dir(), "`npm ci` in tests/adapters/node")

    def run(script, *arguments):
        command = ["node", script, *arguments]
        result = subprocess.run(command, cwd=NODE, capture_output=True, text=True, timeout=120)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run
