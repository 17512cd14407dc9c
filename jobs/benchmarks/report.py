"""What the report of a million windows costs in time, memory and size.

python -m jobs.benchmarks.report [SHAPE]... [--scale 0.1] [--figures]

One simulated recording is scored, and its rows are tiled into a folder of each shape. The report
is then written by a fresh process, whose imports count. Times are CPU seconds.
"""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import timearrow
from timearrow.core.columns import LEVEL
from timearrow.core.limits import MAX_GROUP_CHANNELS
from timearrow.plots.montage import positions

# Inputs, series in each, and windows in each of those.
SHAPES = {
    "study": (500, 64, 32),
    "meg": (500, 306, 7),
    "recordings": (26, 64, 601),
    "dense": (8, 256, 489),
    "long": (1, 64, 15_625),
    "table": (1, 1_000_000, 1),
    "files": (20_000, 5, 10),
}
WINDOW, RATE, PART_ROWS, TRIAL_WINDOWS = 400, 100, 4_000, 2
CONDITIONS, STEPS = pa.array(["rest", "task"]), np.array([1, 2, 4, 8, 16])


def score_a_recording(out: Path) -> timearrow.Results:
    # Imported here, since the process that is measured imports this module too.
    from timearrow.simulate import simulate

    channels = simulate("arma", r=1.5, count=64, length=32 * WINDOW)
    channels[1:, 1:] += 0.3 * channels[:-1, :-1]
    table = pd.DataFrame(channels.T).add_prefix("channel ")
    table["event"] = np.resize(
        np.repeat(CONDITIONS.to_pylist(), TRIAL_WINDOWS * WINDOW), len(table)
    )
    options = {"window": WINDOW, "rate": RATE, "events": "rest,task", "event_column": "event"}
    return timearrow.run(table, out=out, scheduler="synchronous", **options)


def tile(real: timearrow.Results, out: Path, inputs: int, series: int, windows: int) -> None:
    """Write a study of the given shape, with rows drawn at random from `real`."""
    random = np.random.default_rng(0)
    subjects = pa.array([f"{i + 1:03}" for i in range(inputs)])
    sources = pa.array(
        [f"/study/sub-{name}/eeg/sub-{name}_task-blocks_eeg.edf" for name in subjects]
    )
    electrodes = sorted(positions(), key=lambda name: (name.endswith("h"), len(name)))
    is_cap = series <= len(electrodes)
    names = pa.array(electrodes if is_cap else [f"item {i}" for i in range(series)])
    tables = {name: real.read(name) for name in real.run_file.tables}
    tables["windows"] = tables["windows"].filter(pc.field("status") == "ok")

    def write(table: str, owners: Any, file: str = "part-all", **columns: Any) -> pa.Table:
        rows = tables[table].take(random.integers(len(tables[table]), size=len(owners)))
        columns |= {"source": sources.take(owners), "subject": subjects.take(owners)}
        for column in columns.keys() & set(rows.column_names):
            values = columns[column]
            values = np.full(len(rows), values) if np.isscalar(values) else values
            rows = rows.set_column(rows.column_names.index(column), rows.field(column), [values])
        (out / table).mkdir(parents=True, exist_ok=True)
        path = out / table / f"{file}.parquet"
        pq.write_table(rows, path, compression="zstd", row_group_size=20_000)
        return rows

    def grid(*sizes: int) -> np.ndarray:
        return np.indices(sizes).reshape(len(sizes), -1)

    def totals(each: Any) -> dict[str, Any]:
        return dict.fromkeys(("windows", "scored"), each)

    total, trials = inputs * series * windows, np.arange(windows) // TRIAL_WINDOWS
    for first in range(0, total, PART_ROWS):
        owner, rank = np.divmod(np.arange(first, min(first + PART_ROWS, total)), windows)
        places = {"series": names.take(owner % series), "trial": trials[rank]}
        places |= {"start": rank * WINDOW, "onset": rank * WINDOW / RATE}
        places["condition"] = CONDITIONS.take(trials[rank] % 2)
        write("windows", owner // series, f"part-000000-{first:010}-{0:012}", **places)
    per_condition = np.bincount(trials % 2)
    owner, name, condition = grid(inputs, series, len(per_condition))
    places = {"series": names.take(name), "condition": CONDITIONS.take(condition)}
    write("conditions", owner, **places, **totals(per_condition[condition]))
    owner, name, condition, step = grid(inputs, series, len(per_condition), len(STEPS))
    places = {"series": names.take(name), "condition": CONDITIONS.take(condition)}
    write("scales", owner, scale=STEPS[step], **places)
    owner, name = grid(inputs, series)
    pooled = write("series", owner, series=names.take(name), **totals(windows))
    write("sources", np.arange(inputs), series_count=series, **totals(series * windows))

    grouped = inputs if series <= MAX_GROUP_CHANNELS else 0
    owner, condition, step = grid(grouped, len(per_condition), len(STEPS))
    lags = {"lag": STEPS[step], "lag_seconds": STEPS[step] / RATE, "channels": series}
    write("systems", owner, condition=CONDITIONS.take(condition), **lags)
    ends = np.array(np.triu_indices(series if grouped else 0, 1))
    at_once = 100 * PART_ROWS // max(ends.shape[1], 1) + 1
    for first in range(0, max(grouped, 1), at_once):
        owner, condition, pair = grid(
            min(at_once, grouped - first), len(per_condition), ends.shape[1]
        )
        leader, follower = map(names.take, random.permuted(ends[:, pair], axis=0))
        places = {"condition": CONDITIONS.take(condition), "leader": leader, "follower": follower}
        write("pairs", first + owner, f"part-{first:06}-{0:010}-{0:012}", **places)

    counts = {name: count * total // real.counts["windows"] for name, count in real.counts.items()}
    counts |= {"sources": inputs, "series": len(pooled), "tested_series": len(pooled)}
    counts |= {"failed_sources": 0, **totals(total)}
    counts["irreversible_series"] = int((pooled["q_irreversible"].to_numpy() <= LEVEL).sum())
    for way in ("forward", "backward"):
        counts[f"{way}_series"] = pooled["direction"].to_pylist().count(way)
    (out / "run.json").write_text(
        real.run_file.model_copy(update={"counts": counts}).model_dump_json()
    )


def measure(folder: Path, figures: bool) -> str:
    page = timearrow.write_report(folder, figures=folder / "figures" if figures else None)
    size = Path(page).stat().st_size
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    return f"{time.process_time():5.1f} s {peak / 1e6:6.0f} MB of memory {size / 1e6:5.1f} MB page"


@click.command(help=__doc__)
@click.argument("shapes", nargs=-1, type=click.Choice(list(SHAPES)))
@click.option("--scale", default=1.0, help="Share of the million windows.")
@click.option("--figures", is_flag=True, help="Write every figure as files too.")
def main(shapes: tuple[str, ...], scale: float, figures: bool) -> None:
    with TemporaryDirectory() as scratch:
        real = score_a_recording(Path(scratch, "real"))
        for name in shapes or SHAPES:
            shape, folder = np.array(SHAPES[name]), Path(scratch, name)
            shape[shape.argmax()] = max(1, round(shape.max() * scale))
            tile(real, folder, *shape.tolist())
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                cost = fresh.submit(measure, folder, figures).result()
            click.echo(f"{name:<11}{shape.prod():>10,} windows {cost}")


if __name__ == "__main__":
    main()
