"""How the rules' calls, and their agreement with one another, change with a threshold."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, PercentFormatter

from timearrow.analyses.direction.rules import thesis_rule
from timearrow.analyses.settings import ScoreSettings
from timearrow.core.errors import SettingsError
from timearrow.plots import style
from timearrow.plots.tables import Data, window_batches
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
    windows: Data, over: Threshold = "alpha", *, ax: Axes | None = None, **options: Any
) -> Axes:
    """The shares of scored windows called forward and backward, as one threshold varies.

    `alpha` belongs to the default rule, and `hsic_alpha` and `hsic_delta` to the thesis's. With a
    DataFrame, give as options any of the three that were not at their defaults.
    """
    return _sweep(windows, over, options).draw_decisions(ax)


def plot_agreement(
    windows: Data, over: Threshold = "alpha", *, ax: Axes | None = None, **options: Any
) -> Axes:
    """How often that rule and each other one agree, among the windows that both decide."""
    return _sweep(windows, over, options).draw_agreement(ax)


def settings_of(results: Results) -> dict[str, Any]:
    return {name: results.settings[name] for name in THRESHOLDS}


def _sweep(windows: Data, over: Threshold, options: dict[str, Any]) -> "Sweep":
    if over not in THRESHOLDS:
        raise SettingsError(f"over: choose among {', '.join(THRESHOLDS)}, but got {over!r}")
    recorded = settings_of(windows) if isinstance(windows, Results) else {}
    sweep = Sweep(over, ScoreSettings.parse(recorded | options))
    for batch in window_batches(windows, COLUMNS):
        sweep.add(batch)
    return sweep


class Sweep:
    """Counts indexed by the threshold's values. The default rule's come before its guard."""

    def __init__(self, over: Threshold, settings: ScoreSettings) -> None:
        self._over, self._settings = over, settings
        self._used: float = getattr(settings, over)
        self._values = np.unique([*THRESHOLDS[over], self._used])
        own = "direction" if over == "alpha" else "direction_hsic"
        self._others = [rule for rule in RULES if rule != own]
        self._scored = 0
        self._calls, self._guarded = np.zeros((2, len(self._values), 2), int)
        self._shared, self._agreed = np.zeros((2, len(self._values), len(self._others)), int)

    def add(self, windows: pd.DataFrame) -> None:
        windows = windows[windows["score"].notna()]
        self._scored += len(windows)
        others = np.array([_signs(windows[rule]) for rule in self._others])
        passed = _signs(windows["direction"]) != 0
        for index, signs in enumerate(self._decide(windows)):
            ways = np.array([signs > 0, signs < 0])
            self._calls[index] += ways.sum(axis=1)
            self._guarded[index] += (ways & passed).sum(axis=1)
            self._shared[index] += (signs * others != 0).sum(axis=1)
            self._agreed[index] += (signs * others > 0).sum(axis=1)

    def _decide(self, windows: pd.DataFrame) -> list[np.ndarray]:
        if self._over == "alpha":
            score, p_value = windows[["score", "p_direction"]].to_numpy(float).T
            return [np.sign(score).astype(np.int8) * (p_value < alpha) for alpha in self._values]
        hsic_p, jb_p = np.split(np.ascontiguousarray(windows[_PAIRS].to_numpy(float).T), 2)
        variants = (self._settings.model_copy(update={self._over: x}) for x in self._values)
        return [_signs(thesis_rule(hsic_p, jb_p, v.hsic_alpha, v.hsic_delta)) for v in variants]

    def draw_decisions(self, ax: Axes | None = None) -> Axes:
        ax = style.axes_or_new(ax)
        if not self._scored:
            return style.say_empty(ax, "No window was scored")
        calls, guarded = self._calls / self._scored, self._guarded / self._scored
        # The guard examined only the windows that passed the run's own alpha.
        guarded[self._values > self._used] = np.nan
        ways = [("forward", style.FORWARD, "^"), ("backward", style.BACKWARD, "v")]
        for way, (name, colour, marker) in enumerate(ways):
            shares = guarded if self._over == "alpha" else calls
            ax.plot(self._values, shares[:, way], color=colour, marker=marker, ms=4, label=name)
            if self._over == "alpha":
                ax.plot(self._values, calls[:, way], "--", color=colour, lw=1, label="unguarded")
        ax.set(ylabel="Share of scored windows", ylim=(0, max(0.01, 1.08 * calls.max())))
        return self._finish(ax, columns=2)

    def draw_agreement(self, ax: Axes | None = None) -> Axes:
        ax = style.axes_or_new(ax)
        enough = self._shared >= LEAST_SHARED
        if not enough.any():
            return style.say_empty(ax, "Too few calls to compare")
        shares = np.where(enough, self._agreed / np.maximum(self._shared, 1), np.nan)
        lines = zip(self._others, shares.T, style.CATEGORIES, "osD", strict=False)
        for rule, share, colour, marker in lines:
            ax.plot(self._values, share, color=colour, marker=marker, ms=3.5, label=RULES[rule])
        ax.axhline(0.5, color=style.GREY, linewidth=0.6)
        ax.set(ylabel="Agreement where both decide", ylim=(-0.03, 1.03))
        return self._finish(ax, columns=3)

    def _finish(self, ax: Axes, columns: int) -> Axes:
        ax.axvline(self._used, color=style.GREY, linestyle=":", linewidth=1)
        ax.set(xlabel=self._over, xscale="linear" if self._over == "hsic_delta" else "log")
        ax.minorticks_off()
        ax.xaxis.set_major_formatter(FuncFormatter(lambda number, _: f"{number:g}"))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        style.add_legend(ax, *ax.get_legend_handles_labels(), ncols=columns, columnspacing=1)
        return ax


def _signs(directions: Any) -> np.ndarray:
    forward, backward = (directions == way for way in ("forward", "backward"))
    return np.asarray(forward, np.int8) - np.asarray(backward, np.int8)
