"""The OpenAPI schema is true: generated requests get no 500, and no answer outside it."""

import subprocess
import sys

import pytest

from longarm.http import examples
from tests.support.api import serving

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


def bodies(example):
    offered = example["requestBody"]["content"]["application/json"]["examples"]
    return [one["value"] for one in offered.values()]


def test_the_examples_work(tmp_path):
    with serving(f"sqlite:///{tmp_path / 'longarm.db'}") as api:
        for number, body in enumerate(bodies(examples.CREATE)):
            api.ok("PUT", f"/experiments/{'checkout' if number == 0 else number}", body)
        for method, path, example in [
            ("POST", "/act", examples.ACT),
            ("POST", "/act/batch", examples.ACT_BATCH),
            ("POST", "/feedback/batch", examples.FEEDBACK_BATCH),
            ("PATCH", "/experiments/checkout", examples.PATCH),
        ]:
            for body in bodies(example):
                assert "error" not in repr(api.ok(method, path, body))
        assert api.ok("POST", "/feedback", bodies(examples.FEEDBACK)[0]) == {"status": "duplicate"}


@pytest.mark.thorough
def test_schemathesis_finds_nothing(tmp_path):
    # Random bodies would seldom name an experiment that exists, so some paths are pinned to one.
    (tmp_path / "schemathesis.toml").write_text(
        '[[operations]]\ninclude-path-regex = "^/experiments/.*/"\n'
        'parameters = { "path.name" = "pinned" }\n'
    )
    with serving(f"sqlite:///{tmp_path / 'longarm.db'}", admin_key="secret") as api:
        api.create("pinned")
        options = ["--seed=1", "--max-examples=12", "--phases=examples,fuzzing", "--no-color"]
        options += [f"--checks={','.join(CHECKS)}", "--header=Authorization: Bearer secret"]
        options += ["--suppress-health-check=all", "--generation-database=none"]
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.url}/openapi.json"]
        run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout[-5000:] + run.stderr
        assert "Unexpected" not in api.server.log()
