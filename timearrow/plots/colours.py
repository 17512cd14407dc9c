"""Colours that colour-blind readers can tell apart, and the scales that turn values into them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from timearrow.core.arrays import Floats

CATEGORIES = tuple(f"category{number}" for number in range(6))


class Theme(NamedTuple):
    colours: dict[str, str]
    palettes: dict[str, list[str]]
    """Equally spaced colours, from the low end of a scale to its high end."""


def _theme(colours: dict[str, str], categories: str, size: str, signed: str) -> Theme:
    colours = colours | dict(zip(CATEGORIES, categories.split(), strict=True))
    palettes = {"size": size.split(), "p_value": size.split()[::-1], "signed": signed.split()}
    shares = {name: [colours["paper"], colours[name]] for name in (*CATEGORIES, "grey")}
    return Theme(colours, palettes | shares)


# The hues are from Okabe and Ito's palette, and the light theme's sizes are ColorBrewer's YlGnBu.
LIGHT = _theme(
    {"paper": "#ffffff", "ink": "#1c2430", "grey": "#7d8590", "pale": "#b4bac2"}
    | {"no_data": "#d5d9de", "forward": "#0072b2", "backward": "#d55e00", "found": "#009e73"},
    categories="#0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #1c2430",
    size="#ffffd9 #edf8b1 #c7e9b4 #7fcdbb #41b6c4 #1d91c0 #225ea8 #253494 #081d58",
    signed="#7f3300 #d55e00 #f6c9a3 #fbfbfb #add3ea #0072b2 #00375c",
)
DARK = _theme(
    {"paper": "#14181e", "ink": "#e3e7ec", "grey": "#929ba7", "pale": "#59626e"}
    | {"no_data": "#4a515b", "forward": "#56b4e9", "backward": "#f08c3a", "found": "#2fc79b"},
    categories="#56b4e9 #e69f00 #2fc79b #e091bd #f0e442 #e3e7ec",
    size="#181e33 #1f3163 #234f94 #1f78b0 #2ba1bf #62c2bd #a6dcb6 #dff2b2 #ffffd9",
    signed="#ffd9b3 #e8761a #70401b #1b1f26 #1b4a6b #2f9bdb #c4e7fb",
)


class Measure(NamedTuple):
    name: str
    label: str
    signed: bool = False
    least_limit: float = 0.0
    """Where the noise is unknown, a scale reaches this, so that none is stretched to a pattern."""


_FORWARD = "(positive is forward)"
MEASURES = {
    "score": Measure("z", f"Direction score, z {_FORWARD}", True, 6.0),
    "score_model": Measure("score", f"Model's score {_FORWARD}", True, 1.0),
    "probability_model": Measure("P(forward)", "Model's probability of forward"),
    "arrow": Measure("arrow", f"Arrow {_FORWARD}", True, 1e-3),
    "irreversibility": Measure("effect size", "Irreversibility (effect size)", False, 1e-3),
    "p_irreversible": Measure("p", "p-value of irreversibility"),
    "entropy_production": Measure("entropy production", "Entropy production (nats)", False, 1e-3),
    "lead": Measure("lead", "Net lead (positive leads the others)", True, 0.02),
    "asymmetry": Measure("asymmetry", "Asymmetry (positive: row leads column)", True, 0.02),
    "difference": Measure("difference", "Difference", True, 1e-9),
    "slope": Measure("slope", "Slope", True, 1e-9),
    "t": Measure("t", "Difference, t", True, 6.0),
}
# A scale reaches this many times the half-width of a 95% interval, so that chance stays pale.
_NOISE_REACH = 5
# One that must reach this many times further than that is compressed at its ends.
_LINEAR_REACH = 5
_STEPS = np.linspace(0, 1, 17)


def measure_of(column: str) -> Measure:
    return MEASURES.get(column, Measure(column, column))


@dataclass(frozen=True)
class ColourScale:
    palette: str
    stops: Floats
    """The rising values at equal steps along the palette. Between them the scale is linear."""
    name: str
    """What to call one value."""
    label: str = ""
    ticks: tuple[float, ...] = ()
    """Empty for a linear scale, whose ticks are chosen as an axis' are."""
    beyond: tuple[bool, bool] = (False, False)
    """Whether any value lies below it, and whether any lies above."""

    def positions(self, values: Floats) -> Floats:
        """Where each value lies along the palette, from 0 to 1."""
        return np.interp(values, self.stops, np.linspace(0, 1, len(self.stops)))


def scale_for(column: str, values: Floats, *, noise: float = 0.0, clip: float = 0.0) -> ColourScale:
    """A scale on which chance is pale, and on which values that are far apart look it.

    `noise` is the half-width of a value's 95% interval. The share `clip` of the values at each end
    may lie beyond the scale.
    """
    measure, known = measure_of(column), np.sort(values[np.isfinite(values)], axis=None)
    known = known if len(known) else np.zeros(1)
    skipped = int(clip * len(known))
    low, high = float(known[skipped]), float(known[-1 - skipped])
    ticks: tuple[float, ...] = ()
    if column == "p_irreversible":
        decades = min(max(math.ceil(-math.log10(max(low, 1e-300))), 4), 12)
        palette, stops = "p_value", 10.0 ** (decades * (_STEPS - 1))
        ticks = tuple(10.0**-power for power in range(0, decades + 1, math.ceil(decades / 4)))[::-1]
    elif column == "probability_model":
        palette, stops = "signed", _STEPS
    elif column not in MEASURES:
        palette, stops = "size", low + _STEPS * (high - low or 1.0)
    else:
        least = _NOISE_REACH * noise or measure.least_limit
        limit = max(high, -low * measure.signed, least)
        palette, steps = ("signed", 2 * _STEPS - 1) if measure.signed else ("size", _STEPS)
        stops = limit * steps
        if limit > _LINEAR_REACH * least and not clip:
            stops, ticks = _compressed(steps, limit, knee=max(least, limit / 100))
    # An effect size below 0 is noise, and is rightly coloured as 0.
    is_below = known[0] < stops[0] and palette != "size"
    beyond = bool(is_below), bool(known[-1] > stops[-1] * (1 + 1e-9) + 1e-300)
    return ColourScale(palette, stops, measure.name, measure.label, ticks, beyond)


def _compressed(steps: Floats, limit: float, knee: float) -> tuple[Floats, tuple[float, ...]]:
    """The stops and ticks of a scale that is linear up to the knee and logarithmic beyond it."""
    stops = knee * np.sinh(steps * math.asinh(limit / knee))
    sizes = [
        factor * 10.0**power
        for power in range(math.floor(math.log10(knee)), math.floor(math.log10(limit)) + 1)
        for factor in (1, 3)
    ]
    sizes = [size for size in sizes if 0.8 * knee <= size <= limit]
    if steps[0] == 0:
        return stops, (0.0, *sizes)
    sizes = sizes[::-2][::-1]
    return stops, (*(-size for size in reversed(sizes)), 0.0, *sizes)
