"""Keeps a difference in how the data were recorded from passing for a difference in the data.

Every measure depends on the sampling rate, the filter and the length of the windows. Where one of
them goes with the effect that is tested, the comparison is refused. Where it is only unevenly
spread, it becomes a covariate.

Some things only scale a measure, as taking out mains hum does, and leave a reversible signal at 0.
They are held only against findings that they are large enough to explain.
"""

from dataclasses import dataclass, replace
from math import floor
from typing import Any

import numpy as np
import pandas as pd

from timearrow.comparing.labels import indicators, observation_means
from timearrow.comparing.passbands import (
    BEYOND_NYQUIST,
    SAME_RATE,
    band_inside,
    passband,
    rate_as_read,
)
from timearrow.comparing.permutation import permutation_test
from timearrow.comparing.regression import LinearModel
from timearrow.core.arrays import Flags, Floats
from timearrow.core.columns import LEVEL
from timearrow.core.wording import listing

# Lengths, or counts of channels, that differ by less than this share move no measure by much.
_SAME_SIZE = 0.05
_PERMUTATIONS = 999
# Taking out hum lowers a measure by up to half this share. A third of the data raises the entropy
# production of 64 channels of EEG by up to all of it.
_SLIGHT_SHARE = 0.25
# The same signals, recorded at two rates and resampled below both, differ by up to half this share.
_RESAMPLED_SHARE = 0.125
# In nats. Up to here, entropy production is known not to depend on the amount of data.
_UNBIASED_ENTROPY = 0.5
_LOWEST_HUM = 49.0


@dataclass(frozen=True)
class Nuisance:
    name: str
    columns: pd.DataFrame
    """A row for each observation."""
    found: str
    """The values that it takes."""
    remedy: str
    tolerance: float = 1e-6
    """A difference in a column that is too small to matter."""
    share: float | None = None
    """If it only scales a measure, the largest share of the measure that it can explain."""
    above: float = 0.0
    """The size of the measure from which it does so."""

    def objection(self, effect: str) -> str:
        return (
            f"the {self.name} goes with {effect} ({self.found}), which alone would make a "
            f"difference; {self.remedy}"
        )


def recording_nuisances(sums: pd.DataFrame, settings: dict[str, Any]) -> list[Nuisance]:
    """The rate, the filter and the hum of each observation, in a run with these settings."""
    sums = sums[sums["in_mean"]]
    rates = sums["rate"].map(_rounded_rates(sums["rate"].dropna().unique()))
    recorded = pd.DataFrame({"declared": sums["declared_filter"], "rate": rates})
    kind = recorded.groupby(["declared", "rate"], observed=True, dropna=False, sort=False).ngroup()
    kinds = [
        ("" if pd.isna(declared) else declared, rate)
        for declared, rate in recorded[~kind.duplicated()].itertuples(index=False)
    ]
    band, resample = settings.get("band"), settings.get("resample")

    as_read = kind.map(dict(enumerate(rate_as_read(*each) for each in kinds)))
    passbands = [passband(declared, rate, band) for declared, rate in kinds]
    filters = kind.map(dict(enumerate(map(str, passbands))))
    remedy = f"run again with {band_inside(passbands)}, inside all of them"
    top = min(band[1] if band else np.inf, (resample or np.inf) / 2)
    return [
        _rate_nuisance(sums, rates),
        *([_recorded_rate_nuisance(sums, as_read, top)] if resample else []),
        _categorical("filter", sums, filters, remedy),
        _hum_nuisance(sums, top),
    ]


def _rate_nuisance(sums: pd.DataFrame, rates: pd.Series) -> Nuisance:
    if rates.isna().any():
        remedy = "give every input the same rate with --rate or --resample"
    else:
        remedy = _filter_all_alike(rates.min())
    return _categorical("sampling rate", sums, _in_hertz(rates, "unknown"), remedy)


def _recorded_rate_nuisance(sums: pd.DataFrame, rates: pd.Series, top: float) -> Nuisance:
    """After `--resample`, whose filter hides the amplifiers' own only well below their edges."""
    rates = rates.map(_rounded_rates(rates.unique()))
    if 2 * top * BEYOND_NYQUIST > rates.min():
        share, remedy = np.inf, _filter_all_alike(rates.min())
    else:
        share, remedy = _RESAMPLED_SHARE, "so small a one needs recordings made at one rate"
    nuisance = _categorical("rate before --resample", sums, _in_hertz(rates, "unknown"), remedy)
    return replace(nuisance, share=share)


def _hum_nuisance(sums: pd.DataFrame, top: float) -> Nuisance:
    """`top` is the highest frequency that the run's own filters keep."""
    hertz = sums["mains_removed"].round(-1) * (1 if top * BEYOND_NYQUIST > _LOWEST_HUM else np.nan)
    remedy = "run again with --band 0 35, below it"
    nuisance = _categorical("removal of mains hum", sums, _in_hertz(hertz, "none"), remedy)
    return replace(nuisance, share=_SLIGHT_SHARE)


def _in_hertz(values: pd.Series, missing: str) -> pd.Series:
    names = values.map({each: f"{each:.4g} Hz" for each in values.dropna().unique()})
    return names.astype(object).fillna(missing)


def window_nuisance(sums: pd.DataFrame) -> Nuisance:
    sums = sums[sums["in_mean"]]
    lengths = sums["points"] / sums["windows"]
    return _numeric("window length", sums, lengths, "run again with a --window that all can fill")


def system_nuisances(systems: pd.DataFrame) -> list[Nuisance]:
    """Entropy production grows with the dimensions, and is not the same in levels as in steps."""
    same_channels = "run again with --series, to read the channels that all have"
    fewer_channels = (
        "short or slow signals and copied channels give fewer, so run again with --series, to read "
        f"at most {systems['components'].min():.0f} channels"
    )
    components = _numeric("number of components", systems, systems["components"], fewer_channels)
    forms = systems["differenced"].map({True: "differences", False: "levels"})
    form = _categorical("form of the signals", systems, forms, "run again with --transform diff")
    same_amounts = "compare equal amounts, or run again with fewer --series"
    amount = _numeric("amount of data", systems, systems["samples"], same_amounts)
    return [
        _numeric("number of channels", systems, systems["channels"], same_channels),
        replace(components, share=np.inf),
        replace(form, share=np.inf),
        replace(amount, share=_SLIGHT_SHARE, above=_UNBIASED_ENTROPY),
    ]


def _categorical(name: str, rows: pd.DataFrame, values: pd.Series, remedy: str) -> Nuisance:
    columns = observation_means(rows, indicators(values, name))
    return Nuisance(name, columns, listing(sorted(values.unique())), remedy)


def _numeric(name: str, rows: pd.DataFrame, sizes: pd.Series, remedy: str) -> Nuisance:
    columns = observation_means(rows, pd.DataFrame({f"log {name}": np.log(sizes)}))
    found = f"{sizes.min():,.0f} to {sizes.max():,.0f}"
    return Nuisance(name, columns, found, remedy, np.log1p(_SAME_SIZE))


def _filter_all_alike(rate: float) -> str:
    lower = rate / BEYOND_NYQUIST / (1 + SAME_RATE)
    hertz = floor(lower) if lower > 10 else format(lower, ".3g")
    return f"run again with --resample {hertz}, which filters all of them alike"


def _rounded_rates(rates: Floats) -> dict[float, float]:
    """For each rate, the lowest of those that are all but the same."""
    rounded, lowest = {}, 0.0
    for rate in np.sort(rates).tolist():
        lowest = rounded[rate] = lowest if rate <= lowest * (1 + SAME_RATE) else rate
    return rounded


def is_uneven(model: LinearModel, columns: Floats, nuisance: Nuisance) -> bool:
    """Whether the nuisance's columns differ at all with what the model tests."""
    return bool(_uneven_columns(model, columns, nuisance).size)


def is_confounded(model: LinearModel, columns: Floats, nuisance: Nuisance) -> bool:
    """Whether they differ by more than chance, or so that no adjustment can part the two."""
    if not (uneven := _uneven_columns(model, columns, nuisance)).size:
        return False
    adjusted = replace(model, covariates=np.hstack([model.covariates, columns]))
    found = permutation_test(model, uneven, permutations=_PERMUTATIONS, seed=0)
    return bool((found.p_adjusted <= LEVEL).any()) or not adjusted.is_estimable()


def could_explain(
    nuisance: Nuisance, rows: pd.DataFrame, values: pd.DataFrame, model: LinearModel
) -> Flags:
    """Which of the rows are findings that the nuisance could make by scaling the measure.

    The rows go through the columns of the observations' `values`, once for each effect.
    """
    if nuisance.share is None:
        return np.zeros(len(rows), bool)
    sizes = values.abs().mean().to_numpy()
    # A slope counts over the whole range of its label, and an omnibus test as its largest pair.
    effects = np.ptp(model.tested) * rows["difference"].abs().to_numpy().reshape(-1, len(sizes))
    effects = np.where(np.isnan(effects), np.fmax.reduce(effects), effects)
    is_small = (effects < nuisance.share * sizes) & (sizes > nuisance.above)
    return np.asarray(is_small.ravel() & (rows["p_adjusted"] <= LEVEL))


def _uneven_columns(model: LinearModel, columns: Floats, nuisance: Nuisance) -> Floats:
    if not columns.size:
        return columns
    tested = model.residuals(model.tested)
    fitted = model.centred(model.tested) @ np.linalg.lstsq(tested, model.residuals(columns))[0]
    return columns[:, np.ptp(fitted, axis=0) > nuisance.tolerance]
