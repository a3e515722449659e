"""Formats generated code with the same tools that `make lint` checks it with."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NODE_TOOLS = ROOT / "clients" / "typescript" / "node_modules" / ".bin"


def formatted(path: str, text: str) -> str:
    """`path` selects the language and the formatter's settings. The file is not read."""
    if path.endswith(".ts"):
        return pipe(text, NODE_TOOLS / "prettier", "--stdin-filepath", path)
    ruff, options = (sys.executable, "-m", "ruff"), ("--quiet", "--stdin-filename", path)
    return pipe(pipe(text, *ruff, "check", "--fix-only", *options), *ruff, "format", *options)


def pipe(text: str, *command: str | Path) -> str:
    """Gives the text to the command as its input, and returns its output."""
    return subprocess.check_output(command, input=text, encoding="utf-8", cwd=ROOT)
