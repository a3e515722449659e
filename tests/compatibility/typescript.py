"""Compiles and runs a copy of the TypeScript SDK, today's or a release's, with today's tools."""

import json
import shutil
import tempfile
from pathlib import Path

from tests.support.requirements import require
from tests.support.source import ROOT
from tests.typescript import commands

PACKAGE = ROOT / "clients" / "typescript"

_TOOLS = PACKAGE / "node_modules" / ".bin"
_OPTIONS = ["--strict", "--target", "es2022", "--module", "nodenext", "--skipDefaultLibCheck"]

_PROGRAM = """
import * as sdk from "./sdk.mjs";

const { given, items, now } = JSON.parse(process.argv[2]);
const realNow = Date.now, offset = now * 1000 - realNow();
Date.now = () => Math.round(realNow() + offset);
const storage = {
  get length() { return Object.keys(items).length; },
  key: (index) => Object.keys(items)[index] ?? null,
  getItem: (key) => items[key] ?? null,
  setItem: (key, value) => { items[key] = value; },
  removeItem: (key) => { delete items[key]; },
};
Object.defineProperty(globalThis, "localStorage", { value: storage });
console.log(JSON.stringify(await (async () => { BODY })()));
"""


def require_tools():
    require(shutil.which("node"), "Node.js 20+")
    require(_TOOLS.is_dir(), "`npm ci` in clients/typescript")


def declare(package, folder):
    """Writes the package's declarations without private members, so another copy can match them."""
    only_types = ["--declaration", "--emitDeclarationOnly", "--removeComments", "--outDir", folder]
    compile_(package / "src" / "index.ts", *only_types)
    for file in folder.rglob("*.ts"):
        file.write_text(file.read_text().replace("    #private;\n", ""))


def compile_(file, *options):
    commands.run(_TOOLS / "tsc", *_OPTIONS, "--ignoreConfig", *options, file, cwd=file.parent)


def run(package, body, given, clock, items=None):
    """Returns the result of the code `body`, which sees `sdk`, `given` and the stored `items`."""
    with tempfile.TemporaryDirectory() as folder:
        bundle = ["--bundle", "--format=esm", "--outfile=sdk.mjs"]
        commands.run(_TOOLS / "esbuild", package / "src" / "index.ts", *bundle, cwd=folder)
        Path(folder, "main.mjs").write_text(_PROGRAM.replace("BODY", body))
        arguments = json.dumps({"given": given, "items": items or {}, "now": clock.time()})
        return json.loads(commands.run("node", "main.mjs", arguments, cwd=folder))
