"""Keeps a difference in how the data were recorded from passing for a difference in the data.

Every measure depends on the sampling rate, the filter and the length of the windows. Where one of
them goes with the effect that is tested, the comparison is refused. Where it is only unevenly
spread, it becomes a covariate.

Mains hum is a lesser case. Taking it out creates no irreversibility, but takes a little of any that
there is. So it is held only against a difference that is small beside the measure itself.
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
from timearrow.comparing.regression import Model
from timearrow.core.arrays import Floats
from timearrow.core.columns import LEVEL
from timearrow.core.errors import InputError
from timearrow.core.wording import listing

# Lengths, or counts of channels, that differ by less than this share move no measure by much.
_SAME_SIZE = 0.05
_PERMUTATIONS = 999
# Taking hum out with its harmonics lowers the measures by up to half this share.
_HUM_SHARE = 0.25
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

    def refusal(self, effect: str) -> InputError:
        return InputError(
            f"the {self.name} goes with {effect} ({self.found}), which alone would make a "
            f"difference; {self.remedy}"
        )


def recording_nuisances(
    sums: pd.DataFrame, settings: dict[str, Any], notes: list[str]
) -> list[Nuisance]:
    """The rate and the filter of each observation, in a run with these settings."""
    sums = sums[sums["in_mean"]]
    rates = sums["rate"].map(_rounded_rates(sums["rate"].dropna().unique()))
    if rates.isna().any():
        remedy = "give every input the same rate with --rate or --resample"
    else:
        remedy = f"run again with {_rate_below(rates.min())}, which filters all of them alike"
    rate_names = rates.map({rate: f"{rate:.4g} Hz" for rate in rates.dropna().unique()})

    facts = pd.DataFrame({"declared": sums["declared_filter"], "rate": rates})
    kind = facts.groupby(["declared", "rate"], observed=True, dropna=False, sort=False).ngroup()
    kinds = facts[~kind.duplicated()].astype({"declared": "string"}).fillna({"declared": ""})
    passbands = [passband(*each, settings.get("band")) for each in kinds.to_numpy().tolist()]
    filters = kind.map(dict(enumerate(map(str, passbands))))

    as_read = [rate_as_read(*each) for each in kinds.to_numpy().tolist()]
    is_mixed = settings.get("resample") and max(as_read) > min(as_read) * (1 + SAME_RATE)
    if is_mixed and not settings.get("band") and min(as_read) < rates.min() * BEYOND_NYQUIST:
        notes.append(
            "--resample filtered the faster inputs, while the slowest keep the filter that they "
            f"were recorded with. Check any difference with {_rate_below(min(as_read))}."
        )
    return [
        _of_names("sampling rate", sums, rate_names.astype(object).fillna("unknown"), remedy),
        _of_names(
            "filter", sums, filters, f"run again with {band_inside(passbands)}, inside all of them"
        ),
    ]


def hum_nuisance(sums: pd.DataFrame, settings: dict[str, Any]) -> Nuisance:
    sums = sums[sums["in_mean"]]
    top = min((settings.get("band") or [np.inf])[-1], (settings.get("resample") or np.inf) / 2)
    hertz = sums["mains_removed"].round(-1).fillna(0) * (top * BEYOND_NYQUIST > _LOWEST_HUM)
    names = hertz.map({each: f"{each:g} Hz" if each else "none" for each in hertz.unique()})
    return _of_names("removal of mains hum", sums, names, "run again with --band 0 35, below it")


def window_nuisance(sums: pd.DataFrame) -> Nuisance:
    sums = sums[sums["in_mean"]]
    lengths = sums["points"] / sums["windows"]
    return _of_sizes("window length", sums, lengths, "run again with a --window that all can fill")


def system_nuisances(systems: pd.DataFrame) -> list[Nuisance]:
    """Entropy production grows with the dimensions, and is not the same in levels as in steps."""
    forms = systems["differenced"].map({True: "differences", False: "levels"})
    same_channels = "run again with --series, to read the channels that all have"
    fewer_channels = (
        "short recordings and copied channels give fewer, so run again with --series, to read "
        f"at most {systems['components'].min():.0f} channels"
    )
    return [
        _of_sizes("number of channels", systems, systems["channels"], same_channels),
        _of_sizes("number of components", systems, systems["components"], fewer_channels),
        _of_names("form of the signals", systems, forms, "run again with --transform diff"),
    ]


def _of_names(name: str, rows: pd.DataFrame, values: pd.Series, remedy: str) -> Nuisance:
    columns = observation_means(rows, indicators(values, name))
    return Nuisance(name, columns, listing(sorted(values.unique())), remedy)


def _of_sizes(name: str, rows: pd.DataFrame, sizes: pd.Series, remedy: str) -> Nuisance:
    columns = observation_means(rows, pd.DataFrame({f"log {name}": np.log(sizes)}))
    found = f"{sizes.min():,.0f} to {sizes.max():,.0f}"
    return Nuisance(name, columns, found, remedy, np.log1p(_SAME_SIZE))


def _rate_below(rate: float) -> str:
    lower = rate / BEYOND_NYQUIST / (1 + SAME_RATE)
    return f"--resample {floor(lower) if lower > 10 else format(lower, '.3g')}"


def _rounded_rates(rates: Floats) -> dict[float, float]:
    """For each rate, the lowest of those that are all but the same."""
    rounded, lowest = {}, 0.0
    for rate in np.sort(rates).tolist():
        lowest = rounded[rate] = lowest if rate <= lowest * (1 + SAME_RATE) else rate
    return rounded


def is_uneven(model: Model, columns: Floats, nuisance: Nuisance) -> bool:
    """Whether the nuisance's columns differ at all with what the model tests."""
    return bool(_uneven_columns(model, columns, nuisance).size)


def is_confounded(model: Model, columns: Floats, nuisance: Nuisance) -> bool:
    """Whether they differ by more than chance, or so that no adjustment can part the two."""
    if not (uneven := _uneven_columns(model, columns, nuisance)).size:
        return False
    adjusted = replace(model, covariates=np.hstack([model.covariates, columns]))
    found = permutation_test(model, uneven, permutations=_PERMUTATIONS, seed=0)
    return bool((found.p_adjusted <= LEVEL).any()) or not adjusted.is_estimable()


def hum_could_explain(rows: pd.DataFrame, values: pd.DataFrame, span: float) -> bool:
    """Whether any finding among the rows is that small. A slope counts over the `span` of its x.

    The rows go through the columns of the observations' `values`, once for each effect.
    """
    sizes = np.resize(values.abs().mean().to_numpy(), len(rows))
    is_small = rows["difference"].abs() * span < _HUM_SHARE * sizes
    return bool((is_small & (rows["p_adjusted"] <= LEVEL)).any())


def _uneven_columns(model: Model, columns: Floats, nuisance: Nuisance) -> Floats:
    if not columns.size:
        return columns
    tested = model.residuals(model.tested)
    fitted = model.centred(model.tested) @ np.linalg.lstsq(tested, model.residuals(columns))[0]
    return columns[:, np.ptp(fitted, axis=0) > nuisance.tolerance]
