"""How the rules' calls, and their agreement with one another, change with a threshold."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from timearrow.analyses.direction.rules import thesis_rule
from timearrow.analyses.direction.settings import DirectionSettings
from timearrow.core.arrays import Columns, Floats
from timearrow.core.errors import SettingsError
from timearrow.core.folder_names import WINDOWS
from timearrow.plots.chart import Axis, Chart, Line, Mark, Points, Rule, Shape
from timearrow.plots.colours import CATEGORIES
from timearrow.plots.data import Data, batches, take
from timearrow.plots.drawing import draw
from timearrow.store.results import Results

Threshold = Literal["alpha", "hsic_alpha", "hsic_delta"]

RULES = {
    "direction": "Default",
    "direction_hsic": "HSIC",
    "direction_k4": "Kurtosis",
    "direction_mmd": "MMD",
}
_LEVELS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2)
THRESHOLDS: dict[Threshold, tuple[float, ...]] = {
    "alpha": _LEVELS,
    "hsic_alpha": _LEVELS,
    "hsic_delta": (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8),
}
_PAIRS = [f"{test}_p_{way}" for test in ("hsic", "jb") for way in ("forward", "backward")]
COLUMNS = ["score", "p_direction", *_PAIRS, *RULES]
# A share of fewer windows than this is mostly noise.
LEAST_SHARED = 10


def plot_decisions(
    windows: Data,
    over: Threshold = "alpha",
    *,
    ax: Axes | None = None,
    alpha: float | None = None,
    hsic_alpha: float | None = None,
    hsic_delta: float | None = None,
) -> Axes:
    """Draw the shares of scored windows called forward and backward, as one threshold varies.

    Parameters
    ----------
    windows : Results or pandas.DataFrame
        A run's results, or rows of their `windows`.
    over : {"alpha", "hsic_alpha", "hsic_delta"}
        The first belongs to the default rule, and the others to the HSIC rule.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.
    alpha, hsic_alpha, hsic_delta : float, optional
        With a DataFrame, any that the run did not leave at its default.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_decisions(results, "hsic_delta")  # doctest: +SKIP
    """
    return draw(_sweep(windows, over, alpha, hsic_alpha, hsic_delta).decisions(), ax)


def plot_agreement(
    windows: Data,
    over: Threshold = "alpha",
    *,
    ax: Axes | None = None,
    alpha: float | None = None,
    hsic_alpha: float | None = None,
    hsic_delta: float | None = None,
) -> Axes:
    """Draw how often a rule and each other one agree, among the windows that both decide.

    Parameters
    ----------
    windows, over, ax, alpha, hsic_alpha, hsic_delta
        As for `plot_decisions`.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> plot_agreement(results, "alpha")  # doctest: +SKIP
    """
    return draw(_sweep(windows, over, alpha, hsic_alpha, hsic_delta).agreement(), ax)


def settings_of(results: Results) -> dict[str, Any]:
    return {name: results.settings[name] for name in THRESHOLDS if name in results.settings}


def _sweep(windows: Data, over: Threshold, *thresholds: float | None) -> "Sweep":
    if over not in THRESHOLDS:
        raise SettingsError(f"over: choose among {', '.join(THRESHOLDS)}, but got {over!r}")
    recorded = settings_of(windows) if isinstance(windows, Results) else {}
    given = {str(name): x for name, x in zip(THRESHOLDS, thresholds, strict=True) if x is not None}
    sweep = Sweep(over, DirectionSettings.parse(recorded | given))
    for batch in batches(windows, WINDOWS, COLUMNS):
        sweep.add(with_signs(batch))
    return sweep


def with_signs(windows: Columns) -> Columns:
    """The windows that have a score, with each rule's call as 1, -1 or 0."""
    rows = {name: windows[name] for name in COLUMNS}
    rows = take(rows, np.isfinite(rows["score"].astype(float)))
    return rows | {rule: _signs(rows[rule]) for rule in RULES}


class Sweep:
    """Counts at each value of a threshold. The default rule's precede its assumption checks."""

    def __init__(self, over: Threshold, settings: DirectionSettings) -> None:
        self._over, self._settings = over, settings
        self._used: float = getattr(settings, over)
        self._values = np.unique([*THRESHOLDS[over], self._used])
        own = "direction" if over == "alpha" else "direction_hsic"
        self._others = [rule for rule in RULES if rule != own]
        self._scored = 0
        self._calls, self._checked = np.zeros((2, len(self._values), 2), int)
        self._shared, self._agreed = np.zeros((2, len(self._values), len(self._others)), int)

    def add(self, windows: Columns) -> None:
        """Count in some rows that `with_signs` gave."""
        self._scored += len(windows["score"])
        others = np.array([windows[rule] for rule in self._others])
        passed = windows["direction"] != 0
        for index, signs in enumerate(self._decide(windows)):
            ways = np.array([signs > 0, signs < 0])
            self._calls[index] += ways.sum(axis=1)
            self._checked[index] += (ways & passed).sum(axis=1)
            self._shared[index] += (signs * others != 0).sum(axis=1)
            self._agreed[index] += (signs * others > 0).sum(axis=1)

    def _decide(self, windows: Columns) -> list[np.ndarray]:
        if self._over == "alpha":
            signs = np.sign(windows["score"]).astype(np.int8)
            return [signs * (windows["p_direction"] < alpha) for alpha in self._values]
        hsic_p, jb_p = np.split(np.array([windows[name] for name in _PAIRS], float), 2)
        variants = (self._settings.model_copy(update={self._over: x}) for x in self._values)
        return [_signs(thesis_rule(hsic_p, jb_p, v.hsic_alpha, v.hsic_delta)) for v in variants]

    def decisions(self) -> Chart:
        if not self._scored:
            return Chart.saying("No window was scored")
        calls, checked = self._calls / self._scored, self._checked / self._scored
        # Only the windows that passed the run's own alpha had their assumptions checked.
        checked[self._values > self._used] = np.nan
        marks: list[Mark] = []
        shapes: dict[str, Shape] = {"forward": "up", "backward": "down"}
        for way, (name, shape) in enumerate(shapes.items()):
            shares = checked if self._over == "alpha" else calls
            marks += self._curve(shares[:, way], name, shape, name)
        if self._over == "alpha":
            marks += [
                Line(self._values, calls[:, way], name, 1, "dashed", label="before the checks")
                for way, name in enumerate(shapes)
            ]
        top = max(0.01, 1.08 * calls.max())
        return self._chart(marks, Axis(0, top, "Share of scored windows", "shares"))

    def agreement(self) -> Chart:
        enough = self._shared >= LEAST_SHARED
        if not enough.any():
            return Chart.saying("Too few calls to compare")
        shares = np.where(enough, self._agreed / np.maximum(self._shared, 1), np.nan)
        marks: list[Mark] = [Rule("y", 0.5)]
        shapes: tuple[Shape, ...] = ("circle", "square", "diamond")
        lines = zip(self._others, shares.T, CATEGORIES[1:], shapes, strict=False)
        for rule, share, colour, shape in lines:
            if not np.isnan(share).all():
                marks += self._curve(share, colour, shape, RULES[rule])
        return self._chart(marks, Axis(-0.03, 1.03, "Agreement where both decide", "shares"))

    def _curve(self, shares: Floats, colour: str, shape: Shape, label: str) -> list[Mark]:
        x = self._values
        tips = [f"{label} at {at:g}: {share:.1%}" for at, share in zip(x, shares, strict=True)]
        return [
            Line(x, shares, colour, label=label),
            Points(x, shares, colour, shape, 4, tips=tips),
        ]

    def _chart(self, marks: list[Mark], y: Axis) -> Chart:
        x = Axis.around(self._values, self._over)
        if self._over != "hsic_delta":
            low, high = self._values[0] / 1.5, self._values[-1] * 1.5
            ticks = [(10.0**-power, f"{10.0**-power:g}") for power in range(12, -1, -1)]
            x = Axis(low, high, self._over, "log", [tick for tick in ticks if low < tick[0] < high])
        return Chart(x, y, [Rule("x", self._used, dash="dotted"), *marks], 13)


def _signs(directions: Any) -> np.ndarray:
    forward, backward = (directions == way for way in ("forward", "backward"))
    return np.asarray(forward, np.int8) - np.asarray(backward, np.int8)
