"""`timearrow train`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from timearrow.analyses.model.rates import rates_in_words
from timearrow.analyses.model.train_settings import TrainSettings
from timearrow.cli.options import options_from
from timearrow.cli.progress import progress_display
from timearrow.core.wording import count_of
from timearrow.pipeline.settings import RunSettings

if TYPE_CHECKING:
    from timearrow.store.run_file import Progress


@click.command()
@click.argument("inputs", nargs=-1, required=True)
@click.option("--out", metavar="MODEL", required=True, help="File or URL for the model, as JSON.")
@options_from(TrainSettings)
@options_from(RunSettings, without=set(RunSettings.model_fields) - {"workers", "scheduler"})
def train(inputs: tuple[str, ...], out: str, **options: Any) -> None:
    """Learn the direction from series known to run forward.

    The inputs are read and cut as by `run`. The accuracy that is printed is on windows from other
    moments than those trained on.

    Exit status: 0, every input was read; 1, one failed and was left out; 2, no model was written.

    \b
    Examples:
      timearrow train monday.edf --window 500 --out model.json
      timearrow run tuesday.edf --window 500 --model model.json --out results
      timearrow train 'eeg/*.edf' --window 4s --method svm-rkhs --c 1 --c 10 --out svm.json
    """
    from timearrow.pipeline.training import train

    failed: set[str] = set()
    with progress_display() as show:

        def on_progress(progress: "Progress") -> None:
            failed.update(progress.failures)
            show(progress)

        model = train(list(inputs), out, on_progress=on_progress, **options)
    report = model.report
    lines = [
        f"Trained {model.method} on {count_of(report.windows, 'window')} from "
        f"{count_of(report.recordings, 'input')}, and wrote {out}.",
        f"  Accuracy in {report.folds} folds: {report.accuracy}",
    ]
    if report.accuracy_across:
        lines.append(f"  On a recording left out: {report.accuracy_across}")
    if model.rates:
        lines.append(f"  Use it on series at {rates_in_words(model.rates)}.")
    if report.skipped:
        lines.append(f"  Left out {count_of(report.skipped, 'window')} that cannot be scored.")
    click.echo("\n".join(lines), err=True)
    if failed:
        sys.exit(1)
