"""Seconds that `compare` and `table` take on a small and a large study, as whole commands.

python -m jobs.benchmarks.comparing
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import timearrow
from jobs.benchmarks.speed import COMMAND, seconds, shell
from timearrow.core.arrow import columns_in
from timearrow.simulate.study import write_study
from timearrow.store.folder import SCRATCH, to_parquet
from timearrow.store.integrity import record_files

SUBJECTS, CHANNELS, TRIALS, POINTS = 100, 64, 150, 100
QUESTIONS = {
    "paired": ("compare", "task", "rest"),
    "between, with a covariate": ("compare", "task", "rest", "--between=group", "--covariate=age"),
    "trials": ("compare", "task", "rest", "--unit=trial"),
    "table": ("table",),
    "table of channels": ("table", "--channels"),
}


def small_study(folder: Path) -> timearrow.Results:
    study = write_study(folder / "study")
    return timearrow.run(study, folder / "results", window="4s", events="rest,task")


def large_study(folder: Path) -> timearrow.Results:
    """Scoring two million windows takes many minutes, so one trial is scored and then copied."""
    generator, names = np.random.default_rng(0), [f"sub-{n:03}" for n in range(SUBJECTS)]
    ages, groups = generator.integers(20, 80, SUBJECTS), np.resize(["a", "b"], SUBJECTS)
    people = folder / "people.csv"
    pd.DataFrame({"subject": names, "group": groups, "age": ages}).to_csv(people, index=False)
    for name in names:
        table = pd.DataFrame(generator.normal(size=(2 * POINTS, CHANNELS))).add_prefix("E")
        table["condition"] = np.repeat(["rest", "task"], POINTS)
        table.to_parquet(folder / f"{name}.parquet")
    options = {"analyses": "direction,irreversibility", "max_order": (1, 0), "subjects": people}
    results = timearrow.run(folder / "*.parquet", folder / "results", events="rest,task", **options)

    for path in (folder / "results" / "windows").iterdir():
        part = pq.read_table(path)
        copy, row = np.divmod(np.arange(TRIALS * len(part)), len(part))
        order = np.lexsort([copy, row // 2])
        columns = columns_in(part.take(row[order]))
        columns["trial"] = columns["trial"].to_numpy() + 2 * copy[order]
        columns["score"], columns["irreversibility"] = generator.normal(size=(2, len(row)))
        path.write_bytes(to_parquet(pa.table(columns, part.schema)))
    for path in (folder / "results" / "conditions").iterdir():
        part = pq.read_table(path)
        columns = columns_in(part) | {"scored": TRIALS * part["scored"].to_numpy()}
        path.write_bytes(to_parquet(pa.table(columns, part.schema)))
    results.folder.make(SCRATCH)
    record_files(results.folder)
    return results


def main() -> None:
    columns = {}
    for make in (small_study, large_study):
        with tempfile.TemporaryDirectory() as folder:
            results = make(Path(folder))
            columns[f"{len(results.read('windows', ['length'])):,} windows"] = {
                name: seconds(shell(*COMMAND, command, results.folder, *arguments), 2)
                for name, (command, *arguments) in QUESTIONS.items()
            }
    print(pd.DataFrame(columns).round(2).to_string())


if __name__ == "__main__":
    main()
