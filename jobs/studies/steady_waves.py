"""How often hum of unknown rate, and sines that are locked to the windows, pass for an arrow.

python -m jobs.studies.steady_waves [--count 100] [--seed 0]
"""

from collections.abc import Sequence

import click
import numpy as np
import pandas as pd

from jobs.studies.cleaning import hum, rejection_rate
from jobs.studies.reversible_signals import autoregression

# Points in a series and in a window. None makes each series one window.
CUTS = ((20_000, 500), (2000, 500), (10_000, None))
RATES_AND_MAINS = ((250, 50), (1000, 50), (1024, 60), (2048, 50), (5000, 60))
HUM_SIZES = (0.2, 0.4, 0.8, 1.6, 10)
SINE_SIZES = (0.5, 1.4, 4, 20)


def noise(generator, count, points):
    x = autoregression(0.5)(generator, count, points)
    return x / x.std()


def under_hum(generator, sizes: Sequence[float], points, rate, hertz, harmonics=3):
    """A reversible series for each size."""
    waves = [hum(points, rate, hertz, generator, harmonics, size, channels=1) for size in sizes]
    return noise(generator, len(sizes), points) + np.vstack(waves)


def under_wave(generator, sizes: Sequence[float], points, period, shape=np.cos):
    """A reversible series for each size, if the shape is even."""
    angles = 2 * np.pi * (np.arange(points) / period + generator.random((len(sizes), 1)))
    return noise(generator, len(sizes), points) + np.array(sizes)[:, None] * shape(angles)


@click.command()
@click.option("--count", default=100, help="Series for each figure.")
@click.option("--seed", default=0)
def main(count: int, seed: int) -> None:
    generator = np.random.default_rng(seed)
    sizes = np.resize(HUM_SIZES, count)
    humming = {
        f"{points} in windows of {window}": {
            f"{hertz}/{rate}": rejection_rate(
                under_hum(generator, sizes, points, rate, hertz), window=window
            )
            for rate, hertz in RATES_AND_MAINS
        }
        for points, window in CUTS
    }
    sizes = np.resize(SINE_SIZES, count)
    locked = {
        f"{windows} windows of {window}": {
            cycles: rejection_rate(
                under_wave(generator, sizes, window * windows, window / cycles), window=window
            )
            for cycles in (0.25, 0.5, 1, 1.5, 3, 10)
        }
        for windows, window in ((200, 100), (50, 500))
    }
    for title, shares in ("Hum, by mains and rate", humming), ("A sine, by its cycles", locked):
        table = 100 * pd.DataFrame(shares).T
        table["all"] = table.mean(axis=1)
        click.echo(f"{title}: the percentage rejected at 5%\n{table.round(1).to_string()}\n")


if __name__ == "__main__":
    main()
