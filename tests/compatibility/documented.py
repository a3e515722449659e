"""What a release's user docs show. The first promise covers that, and nothing else."""

import re
import subprocess
from functools import cache

from tests.support.requirements import require
from tests.support.source import ROOT, find_commit

_NOT_FOR_USERS = re.compile(r"docs/(development/|measurements/|design|arena|papers)")
_CODE = re.compile(r"```.*?```|`[^`]+`", re.DOTALL)


def pages(release):
    """The text of each page, by its path. They are taken from git's history."""
    commit = release.facts["commit"]
    require(find_commit(commit), "the project's git history")
    return _pages(commit)


def names(release):
    """Every name in the pages' code spans and examples: fields, methods, flags and so on."""
    code = " ".join(span for text in pages(release).values() for span in _CODE.findall(text))
    return {*re.findall(r"[\w-]+", code), *re.findall(r"\w+", code)}


@cache
def _pages(commit):
    paths = _git("ls-tree", "-r", "--name-only", commit).splitlines()
    wanted = (path for path in paths if path.endswith(".md") and not _NOT_FOR_USERS.match(path))
    return {path: _git("show", f"{commit}:{path}") for path in wanted}


def _git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, encoding="utf-8")
