"""`python -m tests.compatibility.record [COMMIT]` records the release at that commit, or at HEAD.

It needs git, PostgreSQL and the TypeScript SDK's tools. It never records over a release.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from tests.compatibility.releases import RELEASED
from tests.support.source import ROOT, extract, find_commit, importing_from


def main(name="HEAD"):
    commit = find_commit(name) or sys.exit(f"there is no commit {name}")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder)
        extract(commit, source)
        version = tomllib.loads((source / "pyproject.toml").read_text())["project"]["version"]
        if (RELEASED / version).exists():
            sys.exit(f"{version} is recorded already")
        # In a process of its own, so that the SDK and the commands are the release's too.
        command = [sys.executable, "-m", f"{__package__}.recording", commit, source, version]
        environment = os.environ | importing_from(source)
        sys.exit(subprocess.run(command, cwd=ROOT, env=environment).returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
