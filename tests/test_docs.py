"""The docs' examples run, and their links lead somewhere.

A page's `python` blocks, and the `$ ` lines of its `console` blocks, run in order against a live
server. The `sh` blocks need files or never end, so their `longarm` commands are only parsed.
"""

import gc
import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from longarm.cli.main import main
from longarm_client import Client
from tests.support.api import serving
from tests.support.requirements import require

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
ADDRESS = "http://127.0.0.1:8000"


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def examples(page):
    return [t for t in tokens(page) if t.type == "fence" and t.info in ("python", "console")]


def label(page):
    return str(page.relative_to(ROOT))


def pages_with_examples():
    """The guides play whole experiments, which is too slow for the quick run."""
    return [
        pytest.param(page, marks=[pytest.mark.thorough] if page.parent.name == "guides" else [])
        for page in PAGES
        if examples(page)
    ]


@pytest.fixture(scope="module")
def docs_api(tmp_path_factory):
    with serving(f"sqlite:///{tmp_path_factory.mktemp('docs') / 'longarm.db'}") as api:
        yield api


@pytest.fixture
def url(docs_api, tmp_path, monkeypatch):
    """A server without experiments, for a reader in an empty folder."""
    with Client(docs_api.url, key="") as client:
        for experiment in client.list_experiments():
            client.delete_experiment(experiment["name"])
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("LONGARM_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LONGARM_URL", docs_api.url)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return docs_api.url


@pytest.fixture
def namespace(monkeypatch):
    monkeypatch.setitem(sys.modules, "example", module := ModuleType("example"))
    yield vars(module)
    # An example may leave its client open. Collected later, that would fail some other test.
    vars(module).clear()
    gc.collect()


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("page", pages_with_examples(), ids=label)
def test_the_examples_run(page, url, namespace):
    for block in examples(page):
        code = block.content.replace(ADDRESS, url)
        if block.info == "python":
            # The padding makes a traceback point at the page's own line.
            exec(compile("\n" * (block.map[0] + 1) + code, page, "exec"), namespace)
        else:
            for command in re.findall(r"^\$ ((?:.*\\\n)*.*)", code, re.MULTILINE):
                assert not exit_status(command), command


def exit_status(command):
    if command.startswith("curl "):
        require(shutil.which("curl"), "curl")
    if not command.startswith("longarm ") or re.search(r"[|&;<>$*\\#]", command):
        return subprocess.run(["bash", "-o", "pipefail", "-c", command], timeout=300).returncode
    # This command needs no shell, so it runs in the test's own process, which is quicker.
    with pytest.raises(SystemExit) as stopped:
        main(shlex.split(command)[1:])
    return stopped.value.code


def shell_commands():
    scripts = [t.content for page in PAGES for t in tokens(page) if t.info == "sh"]
    return re.findall(r"^longarm ([^#&|>\n]*)", "".join(scripts).replace("\\\n", ""), re.MULTILINE)


@pytest.mark.parametrize("line", shell_commands())
def test_commands_that_are_not_run_exist_with_their_options(line):
    assert not exit_status(f"longarm {line.replace('*', '')} --help")


@pytest.mark.parametrize("page", PAGES, ids=label)
def test_relative_links_resolve(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    links = [urlsplit(link) for t in inline if (link := t.attrGet("href") or t.attrGet("src"))]
    assert [link.geturl() for link in links if not (link.scheme or resolves(page, link))] == []


def resolves(page, link):
    target = page.parent / unquote(link.path) if link.path else page
    if link.fragment and target.suffix == ".md" and target.exists():
        return unquote(link.fragment) in anchors(target)
    return target.exists()


def anchors(page):
    """Returns the anchors that GitHub makes from the page's headings."""
    found = tokens(page)
    titles = (found[at + 1].content for at, t in enumerate(found) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
