"""How often `compare` finds a difference between reversible groups, and how often a true one.

python -m jobs.studies.comparing DATA [--count 1000]

DATA is the folder that holds eeg/. Each kind of signal is run once, as a pool of independent
series. A contrast draws its units from two pools, and `compare`'s own test is applied to them.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
import numpy as np
import pandas as pd
from scipy import stats

import timearrow
from jobs.studies.cleaning import cleaned
from timearrow.comparing.effects import Dataset, effect_rows
from timearrow.comparing.measures import NEVER_NEGATIVE
from timearrow.comparing.settings import WINDOW_MEASURES, CompareSettings
from timearrow.core.columns import LEVEL
from timearrow.simulate.linear import filter_arma

WINDOW, POOL, BURN_IN = 500, 1000, 4000
RECORDINGS = {
    "motor imagery": ("eegmmidb_S001R04.edf", 160),
    "arithmetic": ("eegmat_Subject00_2.edf", 500),
    "sleep": ("sleepedf_short_psg.edf", 100),
    "headband": ("muse_p300_s1.csv", 256),
}


class Design(NamedTuple):
    first: int
    second: int
    unit: str = "subject"
    paired: bool = False
    channels: int = 1


DESIGNS = {
    "10 against 10": Design(10, 10),
    "6 against 24": Design(6, 24),
    "24 against 6": Design(24, 6),
    "12 pairs": Design(12, 12, paired=True),
    "4 channels": Design(10, 10, channels=4),
    "30 trials each": Design(30, 30, unit="trial"),
}


def ar(generator, phi, windows=4, pulses=0.0, count=POOL):
    """AR(1). It is reversible unless a share of its noise is `pulses`, which are skewed."""
    shape = count, BURN_IN + windows * WINDOW
    noise = np.sqrt(1 - pulses) * generator.standard_normal(shape)
    noise += np.sqrt(pulses) * (generator.exponential(size=shape) - 1)
    return filter_arma(noise, (phi,))[:, BURN_IN:]


def shuffled_phases(generator, recording, windows=4):
    """Segments of the recording's EEG channels, with their spectra and random phases."""
    channels, points = cleaned(recording, types="eeg", mains="keep"), 2 * windows * WINDOW
    starts = generator.integers(channels.shape[1] - points, size=(POOL, 1))
    segments = channels[generator.integers(len(channels), size=(POOL, 1)), starts + range(points)]
    spectra = np.fft.rfft(segments - segments.mean(axis=1, keepdims=True))
    turns = np.exp(2j * np.pi * generator.random(spectra.shape))
    return np.fft.irfft(spectra * turns)[:, : points // 2]


def pools_of(data: Path) -> dict[str, dict[str, pd.DataFrame]]:
    generator, pools = np.random.default_rng(0), {}
    for phi in (0, 0.85, 0.97, 0.998):
        pools[f"AR {phi}"] = pool_of(ar(generator, phi))
    for name, (file, rate) in RECORDINGS.items():
        pools[name] = pool_of(shuffled_phases(generator, data / "eeg" / file), rate=rate)
    for name, band in {"delta": (1, 4), "alpha": (8, 12), "gamma": (30, 80)}.items():
        pools[name] = pool_of(ar(generator, 0.9), rate=250, band=band, envelope=True)
    for windows in (1, 2, 16):
        pools[f"{windows} of AR 0.97"] = pool_of(ar(generator, 0.97, windows))
    for share in (0.15, 0.25):
        pools[f"pulses {share}"] = pool_of(ar(generator, 0.85, pulses=share))
    return pools


CONTRASTS = {
    "AR(1)": [("AR 0.85", "AR 0.97"), ("AR 0", "AR 0.998"), ("AR 0.85", "AR 0.998")],
    "EEG spectra": [
        ("motor imagery", "sleep"),
        ("arithmetic", "headband"),
        ("motor imagery", "arithmetic"),
    ],
    "envelopes": [("delta", "alpha"), ("alpha", "gamma"), ("delta", "gamma")],
    "amounts of data": [
        ("1 of AR 0.97", "16 of AR 0.97"),
        ("2 of AR 0.97", "16 of AR 0.97"),
        ("1 of AR 0.97", "AR 0"),
    ],
    "true differences": [("pulses 0.15", "AR 0.85"), ("pulses 0.25", "pulses 0.15")],
}


def pool_of(series, **options) -> dict[str, pd.DataFrame]:
    """The values that `compare` would test, with each series as a subject or window as a trial."""
    with TemporaryDirectory() as out:
        options |= {"layout": "rows", "analyses": "direction,irreversibility"}
        results = timearrow.run(series, out, window=WINDOW, scheduler="synchronous", **options)
        return {
            "subject": timearrow.tidy_table(results, channels=True),
            "trial": results.windows.query("status == 'ok'"),
        }


def drawn(pools, measure, design, count, generator):
    """[observation, contrast], with those from the first pool first."""
    sides = []
    for pool, size in zip(pools, design[:2], strict=True):
        values = pool[design.unit][measure].to_numpy()
        shape = size, design.channels
        sides.append([generator.choice(values, shape, False).mean(axis=1) for _ in range(count)])
    return np.hstack(sides).T


def compared(values, measure, levels, strata=None, names=None) -> pd.DataFrame:
    """The rows that `compare` gives for `values[observation, channel]`. No name is the mean."""
    variables = pd.DataFrame({"series": names or range(values.shape[1]), "measure": measure})
    sample = Dataset(
        values,
        variables.assign(never_negative=measure in NEVER_NEGATIVE),
        levels,
        ("a", "b"),
        pd.DataFrame(index=range(len(levels))),
        0 * levels if strata is None else strata,
    )
    return effect_rows(sample, CompareSettings(permutations=499))


def rejected(values, measure, design) -> float:
    """The percentage of the contrasts in which `compare` finds a difference."""
    pairs = np.tile(np.arange(design.first), 2) if design.paired else None
    rows = compared(values, measure, np.repeat([0, 1], design[:2]), pairs)
    return 100 * (rows["p_value"] <= LEVEL).mean()


def rates(pools, count) -> Iterator[dict]:
    generator = np.random.default_rng(1)
    for family, contrasts in CONTRASTS.items():
        for a, b in contrasts:
            for measure in WINDOW_MEASURES:
                row = {"measure": measure, "family": family, "contrast": f"{a} | {b}"}
                for name, design in DESIGNS.items():
                    values = drawn((pools[a], pools[b]), measure, design, count, generator)
                    row[name] = rejected(values, measure, design)
                    if design == Design(10, 10):
                        welch = stats.ttest_ind(*np.split(values, 2), equal_var=False)
                        row["(Welch's test)"] = 100 * (welch.pvalue <= LEVEL).mean()
                yield row


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--count", default=1000, help="Contrasts of each kind.")
def main(data: Path, count: int) -> None:
    table = pd.DataFrame(rates(pools_of(data), count)).set_index(["measure", "family", "contrast"])
    click.echo(table.sort_index().round(1).to_string())


if __name__ == "__main__":
    main()
