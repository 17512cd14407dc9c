"""The bias of the effect size and of `score`, and the test's size, on smooth reversible signals.

python -m jobs.studies.reversible_signals [--count 4000] [--data FOLDER]
"""

from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy import signal

import timearrow
from jobs.studies.irreversibility import LEVEL
from jobs.studies.pooling import run

RATE, WINDOW, WINDOWS = 250, 500, 4
Signal = Callable[[np.random.Generator, int, int], np.ndarray]
"""From a generator, a count and a length."""


def autoregression(phi: float) -> Signal:
    def draw(generator: np.random.Generator, count: int, length: int) -> np.ndarray:
        shocks = generator.standard_normal((count, length))
        shocks[:, 0] /= np.sqrt(1 - phi**2)
        return signal.lfilter([1], [1, -phi], shocks)

    return draw


def band(low: float, high: float, *, envelope: bool = False) -> Signal:
    def draw(generator: np.random.Generator, count: int, length: int) -> np.ndarray:
        sections, margin = signal.butter(4, [low, high], "band", fs=RATE, output="sos"), 2 * RATE
        x = signal.sosfiltfilt(sections, generator.standard_normal((count, length + 2 * margin)))
        return (np.abs(signal.hilbert(x)) if envelope else x)[:, margin:-margin]

    return draw


def shuffled_phases(windows: np.ndarray) -> Signal:
    """Gaussian signals, each with the spectrum of one of the windows."""

    def draw(generator: np.random.Generator, count: int, length: int) -> np.ndarray:
        _, power = signal.periodogram(generator.choice(windows, count), 1, "hann", 2 * length)
        turns = np.exp(2j * np.pi * generator.random(power.shape))
        return np.fft.irfft(np.sqrt(power) * turns)[:, :length]

    return draw


SPECTRA = {
    **{f"AR(1) {phi}": autoregression(phi) for phi in (0, 0.9, 0.98, 0.998)},
    "1-4 Hz": band(1, 4),
    "8-12 Hz": band(8, 12),
    "8-12 Hz envelope": band(8, 12, envelope=True),
}


def measure(draw: Signal, count: int) -> dict[str, float]:
    """Biases are means in units of the scatter of one window or series. Sizes are in percent."""
    generator, alone = np.random.default_rng(count), {"analyses": "irreversibility"}
    windows = timearrow.score(draw(generator, count, WINDOW), **alone)
    series, _ = run(draw(generator, count // 2, WINDOWS * WINDOW), window=WINDOW, **alone)
    found = {}
    for level, table in (("window", windows), ("series", series)):
        effect = table["irreversibility"]
        found[f"{level} mean, millionths"] = 1e6 * effect.mean()
        found[f"{level} bias"] = effect.mean() / effect.std()
        found[f"{level} size"] = 100 * (table["p_irreversible"] <= LEVEL).mean()
    scores = timearrow.score(draw(generator, count // 4, WINDOW), analyses="direction")["score"]
    return found | {"score bias": scores.mean() / scores.std()}


@click.command(help=__doc__)
@click.option("--count", default=4000, help="Windows of each signal.")
@click.option("--data", type=Path, envvar="TIMEARROW_DATA", help="Holds windows.npz.")
def main(count: int, data: Path | None) -> None:
    signals = dict(SPECTRA)
    if data:
        with np.load(data / "windows.npz") as recordings:
            eeg = [x for name, x in recordings.items() if not name.startswith("ecg")]
        signals["EEG, shuffled phases"] = shuffled_phases(np.concatenate(eeg).astype(float))
    table = pd.DataFrame({name: measure(draw, count) for name, draw in signals.items()}).T
    click.echo(table.round(2).to_string())


if __name__ == "__main__":
    main()
