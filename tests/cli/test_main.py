import subprocess
import sys

import pytest

from tests.support.postgres import free_port


def test_help_lists_the_commands(longarm):
    assert {"serve", "import", "privacy-cost", "keys"} <= set(longarm("--help").split())


def test_numpy_is_told_to_use_one_thread_before_it_is_imported():
    script = (
        "import atexit, os, sys; from longarm.cli.main import main; early = 'numpy' in sys.modules;"
        "atexit.register(lambda: print(early, os.environ['OPENBLAS_NUM_THREADS']));"
        "os.environ.pop('OPENBLAS_NUM_THREADS', None); main(['serve', '--help'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split()[-2:] == ["False", "1"]


def test_serve_imports_no_other_command():
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from longarm.cli.main import main; main(['serve', '--help'])"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "longarm.cli.serve" in loaded
    assert not loaded & {"longarm_client", "longarm_simulator", "longarm.cli.report"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("reprot", "Did you mean 'report'"),
        ("report", "Missing argument"),
        ("report nobody", "no experiment named 'nobody'"),
        ("experiments delete ../keys --yes", "not an experiment name"),
        ("report x --url localhost:8000", "must look like http://"),
        ("export x --format xml", "'xml' is not one of"),
    ],
)
def test_a_mistake_gets_one_line(longarm, words, cause):
    assert cause in longarm.refusal(words)


def test_a_server_that_is_not_there(longarm):
    url = f"http://127.0.0.1:{free_port()}"
    assert f"cannot reach {url}" in longarm.refusal("experiments list --url", url)


def test_an_error_holds_nothing_that_a_terminal_obeys(longarm, name):
    assert "\x1b" not in longarm.refusal(f"experiments set {name} \x1b[2J=1")
