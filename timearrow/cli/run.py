"""`timearrow run`."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from timearrow.cli.options import options_from
from timearrow.pipeline.settings import Job, RunSettings, read_job_file

if TYPE_CHECKING:
    from timearrow.store.results import Results

# The folder is safe however a run ends. Tidying up only frees its workers sooner.
_SECONDS_TO_TIDY: dict[int, float] = {signal.SIGINT: 3, signal.SIGTERM: 25}


@click.command()
@click.argument("inputs", nargs=-1)
@click.option("--out", metavar="DIR", help="Folder or URL for the results.")
@click.option(
    "--job",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A TOML file of inputs and options. Those given beside it win.",
)
@options_from(RunSettings, without=["cluster"])
def run(inputs: tuple[str, ...], out: str | None, job: Path | None, **options: Any) -> None:
    """Score every window of the inputs, and write Parquet tables.

    An input is a file, folder, glob or URL. Running again on the same folder resumes an
    unfinished run, adds new inputs and replaces changed ones.

    Exit status: 0, every input was read; 1, something failed; 2, nothing was run.

    \b
    Examples:
      timearrow run recording.edf --window 4s --out results
      timearrow run 'prices/*.csv' --transform logdiff --out s3://bucket/results
      timearrow run --job nightly.toml --workers 8
    """
    given = read_job_file(job) if job else {}
    given |= options | {name: value for name, value in (("inputs", inputs), ("out", out)) if value}
    if "inputs" not in given:
        raise click.UsageError("Name at least one input, here or as `inputs` in a job file.")
    if "out" not in given:
        raise click.UsageError("Missing option '--out' (or `out` in a job file).")
    checked = Job.parse(given)
    del given["inputs"], given["out"]
    if run_and_summarise(list(checked.inputs), checked.out, **given).failures:
        sys.exit(1)


def run_and_summarise(inputs: object, out: str | os.PathLike[str], **options: Any) -> "Results":
    """`timearrow.run` for a command: it shows progress, stops on a signal and prints a summary."""
    with _stopping_on_signals():
        from timearrow.cli.progress import progress_display
        from timearrow.cli.summary import summary
        from timearrow.pipeline.errors import RunStoppedError
        from timearrow.pipeline.run import run

        try:
            with progress_display() as show:
                results = run(inputs, out, on_progress=show, **options)
        except RunStoppedError as error:
            raise click.ClickException(str(error)) from None
    click.echo("\n".join(summary(results)), err=True)
    return results


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    """Treat a batch system's SIGTERM like Ctrl-C: stop the workers, free the folder and leave."""
    received: list[int] = []

    def leave() -> None:
        os.write(2, b"Stopped. Run the same command again to go on.\n")
        # An ordinary exit would wait for the threads that are still scoring.
        os._exit(128 + received[0])

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        threading.Timer(_SECONDS_TO_TIDY[number], leave).start()
        raise KeyboardInterrupt

    before = {number: signal.signal(number, interrupt) for number in _SECONDS_TO_TIDY}
    try:
        yield
    finally:
        if received:
            leave()
        for number, handler in before.items():
            signal.signal(number, handler)
