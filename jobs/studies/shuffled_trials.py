"""How often `compare` finds a difference between a real recording's trials, labelled at random.

python -m jobs.studies.shuffled_trials eegmmidb_S001R04.edf [--count 1000]
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import stats

import timearrow
from jobs.studies.irreversibility import LEVEL
from timearrow.comparing.comparison import compare


def shuffled_labels(recording: Path, count: int, **options: object) -> pd.DataFrame:
    """The percentage of shuffles in which each test rejects. The recording has events T0 to T2."""
    generator, rejections = np.random.default_rng(0), []
    with TemporaryDirectory() as folder:
        events = "T0=rest,T1=task,T2=task"
        results = timearrow.run(recording, folder, window=500, events=events, **options)
        labels = results.windows.groupby("trial")["condition"].first()
        parts = {path: pq.read_table(path) for path in Path(folder, "windows").iterdir()}
        for seed in range(count):
            labels[:] = generator.permutation(labels.to_numpy())
            for path, part in parts.items():
                column = pa.array(labels[part["trial"].to_numpy()], pa.string())
                index = part.schema.get_field_index("condition")
                pq.write_table(part.set_column(index, "condition", column), path)
            table = compare(folder, "rest", "task", permutations=999, seed=seed).table
            at_rest = labels[results.windows["trial"]].to_numpy() == "rest"
            for measure, rows in table.groupby("measure"):
                values = results.windows[measure]
                p_values = {
                    "overall": rows["p_value"].iloc[0],
                    "any channel": rows["p_adjusted"].iloc[1:].min(),
                    "t-test of windows": stats.ttest_ind(values[at_rest], values[~at_rest]).pvalue,
                }
                rejections.append({"measure": measure, **p_values})
    return 100 * (pd.DataFrame(rejections).set_index("measure") <= LEVEL).groupby("measure").mean()


@click.command()
@click.argument("recording", type=click.Path(exists=True, path_type=Path))
@click.option("--count", default=1000, help="Shuffles of the labels.")
def main(recording: Path, count: int) -> None:
    click.echo(shuffled_labels(recording, count).round(1).to_string())


if __name__ == "__main__":
    main()
