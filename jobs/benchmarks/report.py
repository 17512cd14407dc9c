"""What the report of a million windows costs in time, memory and size.

python -m jobs.benchmarks.report [recordings] [dense] [long] [table] [files] [--scale 0.1]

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
import pyarrow.parquet as pq

import timearrow
from timearrow.core.columns import LEVEL
from timearrow.plots.montage import positions

# Inputs, series in each, and windows in each of those.
SHAPES = {
    "recordings": (26, 64, 601),
    "dense": (8, 256, 489),
    "long": (1, 64, 15_625),
    "table": (1, 1_000_000, 1),
    "files": (20_000, 5, 10),
}
WINDOW, RATE, PART_ROWS = 200, 100, 4_000


def score_a_recording(out: Path) -> timearrow.Results:
    # Imported here, since the process that is measured imports this module too.
    from timearrow.simulate import simulate

    channels = simulate("arma", r=1.5, count=64, length=60 * WINDOW)
    options = {"window": WINDOW, "rate": RATE, "scheduler": "synchronous"}
    return timearrow.run(pd.DataFrame(channels.T), out=out, **options)


def tile(real: timearrow.Results, out: Path, inputs: int, series: int, windows: int) -> None:
    """Write a folder of the given shape, with rows drawn at random from `real`."""
    random = np.random.default_rng(0)
    sources = pa.array([f"/data/study/sub-{i:05}/eeg/sub-{i:05}_eeg.edf" for i in range(inputs)])
    electrodes = sorted(positions(), key=lambda name: (name.endswith("h"), len(name)))
    is_cap = series <= len(electrodes)
    names = pa.array(electrodes if is_cap else [f"item {i}" for i in range(series)])

    def write(table: pa.Table, name: str, count: int, **columns: Any) -> pa.Table:
        rows = table.take(random.integers(len(table), size=count))
        for column, values in columns.items():
            field = rows.field(column)
            rows = rows.set_column(rows.column_names.index(column), field, [values])
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(rows, out / name, compression="zstd", row_group_size=20_000)
        return rows

    def totals(rows: int, each: int) -> dict[str, Any]:
        return dict.fromkeys(("windows", "scored"), np.full(rows, each))

    scored, total = real.read("windows"), inputs * series * windows
    for first in range(0, total, PART_ROWS):
        owner, rank = np.divmod(np.arange(first, min(first + PART_ROWS, total)), windows)
        write(
            scored,
            f"windows/part-000000-{first:010}-{0:012}.parquet",
            len(rank),
            source=sources.take(owner // series),
            series=names.take(owner % series),
            start=rank * WINDOW,
            onset=rank * WINDOW / RATE,
            condition=pa.array(["rest", "task"]).take(rank * 10 // windows % 2),
        )
    owner = np.arange(inputs * series)
    places = {"source": sources.take(owner // series), "series": names.take(owner % series)}
    places |= totals(len(owner), windows)
    pooled = write(real.read("series"), "series/part-all.parquet", len(owner), **places)
    facts = {"source": sources, "series_count": np.full(inputs, series)}
    facts |= totals(inputs, series * windows)
    write(real.read("sources"), "sources/part-all.parquet", inputs, **facts)

    counts = {name: count * total // len(scored) for name, count in real.counts.items()}
    counts |= {"sources": inputs, "series": len(owner), "tested_series": len(owner)}
    counts["irreversible_series"] = int((pooled["q_irreversible"].to_numpy() <= LEVEL).sum())
    for way in ("forward", "backward"):
        counts[f"{way}_series"] = pooled["direction"].to_pylist().count(way)
    (out / "run.json").write_text(
        real.run_file.model_copy(update={"counts": counts}).model_dump_json()
    )


def measure(folder: Path) -> str:
    size = Path(timearrow.write_report(folder)).stat().st_size
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    return f"{time.process_time():5.1f} s {peak / 1e6:6.0f} MB of memory {size / 1e6:5.1f} MB page"


@click.command(help=__doc__)
@click.argument("shapes", nargs=-1, type=click.Choice(list(SHAPES)))
@click.option("--scale", default=1.0, help="Share of the million windows.")
def main(shapes: tuple[str, ...], scale: float) -> None:
    with TemporaryDirectory() as scratch:
        real = score_a_recording(Path(scratch, "real"))
        for name in shapes or SHAPES:
            shape, folder = np.array(SHAPES[name]), Path(scratch, name)
            shape[shape.argmax()] = max(1, round(shape.max() * scale))
            tile(real, folder, *shape.tolist())
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                cost = fresh.submit(measure, folder).result()
            click.echo(f"{name:<11}{shape.prod():>10,} windows {cost}")


if __name__ == "__main__":
    main()
