"""Whether mains removal and cleaning keep the tests' size and power.

python -m jobs.studies.cleaning
"""

from itertools import product
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import timearrow
from timearrow.io.inputs import find_inputs
from timearrow.preprocess.settings import InputSettings
from timearrow.simulate import simulate
from timearrow.windows.indexing import index_input

OPTIONS = {
    "mains": {"mains": "50"},
    "reference": {"reference": "average"},
    "band": {"band": (1, 40)},
    "envelope": {"band": (8, 12), "envelope": True},
    "resample": {"resample": 160},
}
RATES = (128, 200, 250, 256, 500, 1000)


def hum(points, rate, hertz, generator, harmonics=3, size=1.0, channels=2):
    """Hum whose frequency wanders by 0.05 Hz, with its own phase and size in each channel."""
    seconds = np.arange(points) / rate
    period, start = generator.uniform(20, 120), generator.uniform(0, 2 * np.pi)
    cycles = np.cumsum(hertz + 0.05 * np.sin(2 * np.pi * seconds / period + start)) / rate
    waves = sum(
        np.sin(2 * np.pi * (k * cycles + generator.random((channels, 1)))) / k
        for k in range(1, harmonics + 1)
    )
    return size * generator.uniform(0.7, 1.4, (channels, 1)) * waves


def cleaned(data, **options):
    """Each series whole, as the analyses get it."""
    with TemporaryDirectory() as staging:
        index = index_input(find_inputs(data)[0], InputSettings.parse(options), staging)
        return index.load(range(index.window_count)).values.reshape(index.window_count, -1)


def run(inputs, **options):
    with TemporaryDirectory() as out:
        options = {"analyses": "irreversibility", "window": 500, "layout": "rows"} | options
        results = timearrow.run(inputs, out, scheduler="synchronous", **options)
        return results.windows, results.series, results.sources


def rejected(table):
    return float((table["p_irreversible"] <= 0.05).mean())


def rejection_rate(inputs, **options):
    return rejected(run(inputs, **options)[1])


def with_hum(series, rate, hertz, harmonics, size, seed, channels=4):
    """Recordings of a few channels each."""
    generator = np.random.default_rng(seed)
    recordings = (series / series.std()).reshape(-1, channels, series.shape[1])
    return [
        x + hum(x.shape[1], rate, hertz, generator, harmonics, size, channels) for x in recordings
    ]


def size_under_hum(rate, hertz, harmonics, size, count, points=10_000, seed=0, **options):
    """The shares of reversible series and inputs that are rejected at 5%."""
    series = simulate("ar1", count=count, length=points, noise="gaussian", seed=seed)
    inputs = with_hum(series, rate, hertz, harmonics, size, seed)
    _, series, sources = run(inputs, rate=rate, **options)
    return {"series": rejected(series), "inputs": rejected(sources)}


def power_under_hum(rate, hertz, count, seed=0, **options):
    """The shares of the thesis's ARMA windows that are found irreversible, and called forward."""
    series = simulate("arma", count=count, length=10_000, seed=seed, **options)
    inputs = [series / series.std(), with_hum(series, rate, hertz, 3, 1.0, seed)]
    clean, humming = (run(x, rate=rate, analyses="irreversibility,direction")[0] for x in inputs)
    return {
        f"{what} {name}": share(windows)
        for what, share in (
            ("found", rejected),
            ("forward", lambda w: w["direction"].eq("forward").mean()),
        )
        for name, windows in (("clean", clean), ("with hum", humming))
    }


def main():
    kinds = list(product(RATES, (50, 60), (1, 3)))
    sizes = pd.DataFrame(
        {
            kind: size_under_hum(*kind, (0.3, 1, 10)[seed % 3], count=200, seed=seed)
            for seed, kind in enumerate(kinds)
        }
    ).T.rename_axis(["rate", "mains", "harmonics"])
    print(sizes, *(sizes.groupby(level).mean() for level in sizes.index.names), sep="\n\n")
    for r in (0.5, 2):
        print(f"r = {r}")
        print(
            pd.DataFrame(
                {rate: power_under_hum(rate, 50 + 10 * (rate % 5 > 0), 16, r=r) for rate in RATES}
            ).T
        )
    for process in ("lognormal-ar", "volatility"):
        x = simulate(process, count=400, length=4000)
        print(process, {name: rejection_rate(x, rate=250, **own) for name, own in OPTIONS.items()})


if __name__ == "__main__":
    main()
