"""Trains the general model on a corpus, and prints how well it does on producers left out.

    python -m jobs.general CORPUS --out timearrow/analyses/model/general/general-2.npz

It needs the extra `general`. Without `--out` it only cross-validates, and leaves the last fifth of
the producers unseen: make every choice that way, and give `--out` once, at the end.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import click
import numpy as np
import pandas as pd
import torch

from jobs.general import examples as cases
from jobs.general import tables
from jobs.general.calibration import calibrate
from jobs.general.corpus import FOLDS, LAST_FIFTH
from jobs.general.examples import Examples
from jobs.general.training import Trainer, save
from jobs.general.transfer import training_errors
from timearrow.analyses.model.general.network import Network, calibrated

_ROWS_AT_ONCE = 500


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="For the weights.")
@click.option("--size", default=400, show_default=True, help="Examples from each data set.")
@click.option("--members", default=4, show_default=True, help="Networks whose scores are averaged.")
@click.option("--steps", default=2500, show_default=True, help="Batches that each is trained on.")
@click.option("--seed", default=1, show_default=True)
def main(corpus: Path, out: Path | None, size: int, members: int, steps: int, seed: int) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    real, simulated = (
        cases.real_training(corpus, size, seed),
        cases.simulated_training(50 * size, seed),
    )
    trainer = Trainer(Examples.of(chain(real, simulated)), members, steps)
    tests = Examples.of(chain(cases.real_tests(corpus, seed), cases.simulated_tests(size, seed)))
    # A simulated process that belongs to no fold is shared out among them.
    folds = tests.labels["fold"].mask(tests.labels["fold"] < 0, tests.labels.index % FOLDS)

    held_out = pd.concat(
        _scored(tests, folds == fold, trainer.fit({fold, LAST_FIFTH}, seed))
        for fold in range(FOLDS)
    )
    calibration = calibrate(_weighted(held_out))

    def judged(rows: pd.DataFrame) -> pd.DataFrame:
        return _weighted(rows).assign(log_odds=calibrated(rows["score"].to_numpy(), calibration))

    is_real = tests.labels["field"].notna()
    _show(tables.real_tables(judged(held_out[is_real[held_out.index]]), "Cross-validation"))
    _show(tables.simulated_tables(judged(held_out), "Cross-validation"))
    if out is None:
        _show([("Whole series by field", tables.field_table(judged(held_out)))])
        return
    network = trainer.fit({LAST_FIFTH}, seed)
    last = _scored(tests, folds == LAST_FIFTH, network)
    _show(tables.real_tables(judged(last), "The last fifth"))
    _show([("The last fifth: errors after `train`", training_errors(corpus, network))])
    _show([("Whole series by field", tables.field_table(judged(pd.concat([held_out, last]))))])
    network = replace(trainer.fit(set(), seed), calibration=calibration)
    save(network, out)
    _show(tables.simulated_tables(judged(_scored(tests, ~is_real, network)), "The saved model"))


def _scored(tests: Examples, chosen: pd.Series, network: Network) -> pd.DataFrame:
    rows = np.flatnonzero(chosen)
    groups = np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)
    scores = np.concatenate([network.score(tests.features(group)) for group in groups])
    return tests.labels.iloc[rows].assign(score=scores)


def _weighted(rows: pd.DataFrame) -> pd.DataFrame:
    """So that each data set counts once in each kind of test."""
    return rows.assign(weight=1 / rows.groupby(["kind", "group"])["score"].transform("size"))


def _show(titled: Iterable[tuple[str, pd.DataFrame]]) -> None:
    for title, table in titled:
        click.echo(f"\n{title} (%)\n{table.round(1).to_string()}")


if __name__ == "__main__":
    main()
