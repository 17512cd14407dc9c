"""Showing how far a run is: a bar on a terminal, and a line now and then in a log."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from timearrow.core.wording import count_of

if TYPE_CHECKING:
    from timearrow.store.run_file import Progress

_LOG_SECONDS = 10.0


def progress_display() -> AbstractContextManager[Callable[["Progress"], None]]:
    can_redraw = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return _bar() if can_redraw else nullcontext(_Log())


@contextmanager
def _bar() -> Iterator[Callable[["Progress"], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, SpinnerColumn, TextColumn
    from rich.progress import Progress as Bar

    columns = (SpinnerColumn(), BarColumn(bar_width=16), TextColumn("{task.description}"))
    with Bar(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5) as bar:
        task = bar.add_task("Looking for inputs", total=None)

        def update(progress: "Progress") -> None:
            done, total = _counts(progress)
            bar.update(task, description=describe(progress), completed=done / (total + 1), total=1)

        yield update


class _Log:
    def __init__(self) -> None:
        self._stage = ""
        self._printed = 0.0

    def __call__(self, progress: "Progress") -> None:
        if progress.stage != self._stage or time.monotonic() - self._printed >= _LOG_SECONDS:
            click.echo(describe(progress), err=True)
            self._stage, self._printed = progress.stage, time.monotonic()


def describe(progress: "Progress") -> str:
    done, total = _counts(progress)
    if progress.stage == "reading":
        return f"Reading: {done:,} of {count_of(total, 'input')}"
    if progress.stage == "finishing":
        return "Finishing the tables"
    text = f"Scoring: {done:,} of {count_of(total, 'window')}"
    if progress.seconds_left is not None:
        text += f", {progress.windows_per_second:,.0f}/s, {duration(progress.seconds_left)} left"
    return text


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else str(timedelta(seconds=round(seconds)))


def _counts(progress: "Progress") -> tuple[int, int]:
    if progress.stage == "reading":
        return progress.inputs_read, progress.inputs
    kept = progress.windows_kept
    return kept + progress.windows_scored, kept + progress.windows_to_score
