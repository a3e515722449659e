import json
import subprocess


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_script(package, body, **given):
    """Run `body` in Node.js, with `sdk`, `assert` and what is given. Returns what it prints."""
    head = 'import assert from "node:assert/strict"; import * as sdk from "longarm-client";'
    head += f"const {{ {', '.join(given)} }} = {json.dumps(given)};"
    return run("node", "--input-type=module", "--eval", head + body, cwd=package)
