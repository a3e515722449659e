"""Shows progress bars, and text from a file, safely in a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from longarm_table_reader.source import OnProgress


@contextmanager
def progress_bar(title: str) -> Iterator[OnProgress]:
    """Draws a bar on standard error if that is a terminal, and removes it when the block ends."""
    with staged_progress_bar(title) as stage:
        yield stage(title)


@contextmanager
def staged_progress_bar(title: str) -> Iterator[Callable[[str], OnProgress]]:
    """One bar for several stages. It shows the title of the stage that last made progress."""
    console = Console(stderr=True)
    name = TextColumn("{task.description}", markup=False)
    columns = (name, BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(printable(title), total=None)

        def show(stage: str, done: int, total: int) -> None:
            if done < bar.tasks[0].completed:
                bar.reset(task)  # or the estimate would use the previous stage's speed
            bar.update(task, description=printable(stage), completed=done, total=total)

        yield lambda stage: partial(show, stage)


def printable(text: str) -> str:
    """Escapes the control characters in a text, so that a terminal cannot act on them."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
