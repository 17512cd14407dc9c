"""How often `compare` finds a difference between a real recording's trials, labelled at random.

python -m jobs.studies.shuffled_trials eegmmidb_S001R04.edf [--count 1000]
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd
from scipy import stats

import timearrow
from jobs.studies.comparing import compared
from timearrow.comparing.settings import WINDOW_MEASURES
from timearrow.core.columns import LEVEL


def shuffled_labels(recording: Path, count: int, **options: object) -> pd.DataFrame:
    """The percentage of shuffles in which each test rejects. The recording has events T0 to T2."""
    with TemporaryDirectory() as folder:
        options |= {"window": 500, "events": "T0=rest,T1=task,T2=task", "scheduler": "synchronous"}
        windows = timearrow.run(recording, folder, **options).windows
    in_task = (windows.groupby("trial")["condition"].first() == "task").to_numpy(int)
    generator, trial, rows = np.random.default_rng(0), windows.groupby("trial").ngroup(), []
    for measure in WINDOW_MEASURES:
        channels = windows.pivot_table(measure, "trial", "series").to_numpy()
        values = np.column_stack([channels.mean(axis=1), channels])
        for _ in range(count):
            levels = generator.permutation(in_task)
            found = compared(values, measure, levels, names=[None, *range(channels.shape[1])])
            sides = (windows[measure][levels[trial] == level] for level in (0, 1))
            p_values = {
                "overall": found["p_value"].iloc[0],
                "any channel": found["p_adjusted"].iloc[1:].min(),
                "t-test of windows": stats.ttest_ind(*sides).pvalue,
            }
            rows.append({"measure": measure, **p_values})
    return 100 * (pd.DataFrame(rows).set_index("measure") <= LEVEL).groupby("measure").mean()


@click.command()
@click.argument("recording", type=click.Path(exists=True, path_type=Path))
@click.option("--count", default=1000, help="Shuffles of the labels.")
def main(recording: Path, count: int) -> None:
    click.echo(shuffled_labels(recording, count).round(1).to_string())


if __name__ == "__main__":
    main()
