"""`python -m jobs.papers`."""

import logging
import time
from pathlib import Path
from typing import Any

import click

from jobs.papers import (
    cumulants,
    gaussianity,
    later,
    recordings,
    rule_real,
    rule_simulated,
    svm_real,
    svm_simulated,
)
from jobs.papers.experiment import Setup
from timearrow.core.errors import TimearrowError

EXPERIMENTS = {
    "svm-arma": svm_simulated.SVM_ARMA,
    "svm-ar": svm_simulated.SVM_AR,
    "svm-eeg": svm_real.SVM_EEG,
    "svm-components": svm_real.SVM_COMPONENTS,
    "svm-collection": svm_real.SVM_COLLECTION,
    "rule-acceptance": rule_simulated.RULE_ACCEPTANCE,
    "rule-ar": rule_simulated.RULE_AR,
    "rule-eeg": rule_real.RULE_EEG,
    "rule-collection": rule_real.RULE_COLLECTION,
    "gaussianity-simulated": gaussianity.GAUSSIANITY_SIMULATED,
    "gaussianity-eeg": gaussianity.GAUSSIANITY_EEG,
    "cumulants": cumulants.CUMULANTS,
    "recordings": recordings.RECORDINGS,
    "later": later.LATER,
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(EXPERIMENTS)))
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="results/papers")
@click.option("--eeg", multiple=True, help="A recording. Repeatable.")
@click.option("--collection", multiple=True, help="A file of unrelated series. Repeatable.")
@click.option(
    "--recordings", type=click.Path(exists=True, path_type=Path), help="See recordings.py."
)
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--effort", type=click.FloatRange(0), default=1.0, help="Share of the repetitions.")
def main(names: tuple[str, ...], **options: Any) -> None:
    """Write a table and a figure for each experiment named, or for each whose data are given."""
    setup = Setup(**options)
    lacking = [name for name, e in EXPERIMENTS.items() if e.needs and not getattr(setup, e.needs)]
    for name in set(names) & set(lacking):
        raise click.UsageError(f"{name} needs --{EXPERIMENTS[name].needs}")
    setup.out.mkdir(parents=True, exist_ok=True)
    for name in names or [name for name in EXPERIMENTS if name not in lacking]:
        began = time.process_time()
        try:
            summary = EXPERIMENTS[name].run(name, setup)
        except TimearrowError as error:
            raise click.ClickException(f"{name}: {error}") from None
        click.echo(f"\n{name} ({time.process_time() - began:.0f} s of CPU)")
        click.echo(summary.to_string(float_format="{:.1f}".format, na_rep=""))


if __name__ == "__main__":
    # Many of the models are meant to be at chance, and need not each say so.
    logging.getLogger("timearrow.pipeline.training").setLevel(logging.ERROR)
    main()
