"""The project's source as it was at a commit."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]

_PACKAGE_FOLDERS = (
    "service",
    "clients/python",
    "clients/table_reader",
    "clients/simulator",
    "migrations",
)


def find_commit(name: str) -> str | None:
    """Returns the commit's full id, or None if git or that part of the history is missing."""
    if not shutil.which("git"):
        return None
    command = ["git", "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip() or None


def extract(commit: str, folder: Path) -> None:
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)


def importing_from(folder: Path) -> dict[str, str]:
    """Returns environment variables that make Python import the packages in `folder`."""
    return {"PYTHONPATH": os.pathsep.join(str(folder / each) for each in _PACKAGE_FOLDERS)}
