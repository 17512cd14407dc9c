"""Keeps a difference in how the data were recorded from passing for a difference in the data.

Every measure depends on the sampling rate, the filter and the length of the windows. Where one of
them goes with the effect that is tested, the comparison is refused. Where it is only unevenly
spread, it becomes a covariate.

Whether mains hum was taken out is no such thing. Taking it out is what makes a recording with hum
like one without, and jobs/studies/comparing.py measures that it does.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from timearrow.comparing.labels import indicators, observation_means
from timearrow.comparing.permutation import permutation_test
from timearrow.comparing.regression import Model
from timearrow.core.arrays import Floats
from timearrow.core.columns import LEVEL
from timearrow.core.errors import InputError
from timearrow.core.wording import listing

# Rates that are worked out from time stamps differ by this share from one file to the next.
_SAME_RATE = 0.01
# Lengths, or counts of channels, that differ by less than this share move no measure by much.
_SAME_SIZE = 0.05
_PERMUTATIONS = 999
_NUMBER = r"(\d+\.?\d*(?:e[-+]?\d+)?|\.\d+)"
_OWN_STEPS = re.compile(r"(?:^|; )(?:zero-phase band-pass|resampled from).*")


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


def recording_nuisances(sums: pd.DataFrame, settings: dict[str, Any]) -> list[Nuisance]:
    """The rate and the filter of each observation, in a run with these settings."""
    sums = sums[sums["in_mean"]]
    rates = sums["rate"].map(_rounded_rates(sums["rate"].dropna().unique()))
    if rates.isna().any():
        remedy = "give every input the same rate with --rate or --resample"
    else:
        remedy = f"run again with --resample {rates.min():.4g}, or with a lower rate"
    rate_names = rates.map({rate: f"{rate:.4g} Hz" for rate in rates.dropna().unique()})

    kinds = pd.DataFrame({"declared": sums["declared_filter"], "rate": rates})
    kind = kinds.groupby(["declared", "rate"], observed=True, dropna=False, sort=False).ngroup()
    passbands = [
        passband(None if pd.isna(declared) else declared, rate, settings.get("band"))
        for declared, rate in kinds.drop_duplicates().itertuples(index=False)
    ]
    return [
        _of_names("sampling rate", sums, rate_names.astype(object).fillna("unknown"), remedy),
        _of_names(
            "filter",
            sums,
            kind.map(dict(enumerate(passbands))),
            "run again with a --band LOW HIGH, or a --resample HZ, that lies inside all of them",
        ),
    ]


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


def _rounded_rates(rates: Floats) -> dict[float, float]:
    """For each rate, the lowest of those that are all but the same."""
    rounded, lowest = {}, 0.0
    for rate in np.sort(rates).tolist():
        lowest = rounded[rate] = lowest if rate <= lowest * (1 + _SAME_RATE) else rate
    return rounded


def passband(declared: str | None, rate: float, band: tuple[float, float] | None) -> str:
    """What `declared_filter` leaves of a signal, in words that are equal if that is the same."""
    declared = declared or ""
    own = _OWN_STEPS.sub("", declared)

    def numbers(mark: str, text: str = own) -> list[float]:
        found = re.findall(rf"(?i)\b(?:{mark})[:= ]*{_NUMBER} ?(k?)", text)
        return [float(number) * (1000 if kilo else 1) for number, kilo in found]

    lows, highs, notches = numbers("HP"), numbers("LP"), numbers("N|NF|RF|notch")
    if not (lows or highs or notches or band) and re.search(r"[1-9]", own):
        return own
    highs += [old_rate / 2 for old_rate in numbers("resampled from", declared)]
    low, high = band or (0.0, np.inf)
    low, high = max([low, *lows]), min([high, *filter(None, highs)])
    # An edge at or above the Nyquist frequency takes nothing away.
    edge = np.inf if np.isnan(rate) else rate / 2 * (1 - _SAME_RATE)
    steps = [f"above {low:.3g} Hz"] * (low > 0) + [f"below {high:.3g} Hz"] * bool(high < edge)
    steps += [f"notch at {hertz:g} Hz" for hertz in notches if low < hertz < min(high, edge)]
    return ", ".join(steps) or "none"


def is_uneven(model: Model, columns: Floats, nuisance: Nuisance, effect: str) -> bool:
    """Whether the model needs the nuisance's columns as covariates. Raises if that will not do."""
    if not columns.size:
        return False
    tested = model.residuals(model.tested)
    fitted = model.centred(model.tested) @ np.linalg.lstsq(tested, model.residuals(columns))[0]
    uneven = np.ptp(fitted, axis=0) > nuisance.tolerance
    if not uneven.any():
        return False
    adjusted = replace(model, covariates=np.hstack([model.covariates, columns]))
    found = permutation_test(model, columns[:, uneven], permutations=_PERMUTATIONS, seed=0)
    if (found.p_adjusted <= LEVEL).any() or not adjusted.is_estimable():
        raise InputError(
            f"the {nuisance.name} goes with {effect} ({nuisance.found}), which alone would make "
            f"a difference; {nuisance.remedy}"
        )
    return True
