"""Shows why one window was called as it was."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from timearrow.analyses.result import verdict
from timearrow.analyses.settings import ScoreSettings
from timearrow.core.arrays import as_floats
from timearrow.core.batch import Batch
from timearrow.core.errors import InputError
from timearrow.core.settings import takes_options
from timearrow.plots.drawing import COLOURS, add_legend, axes_or_new

_PANELS = 6


@takes_options(ScoreSettings, without=["lags", "skew"])
def plot_window(x: ArrayLike, *, axes: Sequence[Axes] | None = None, **options: Any) -> list[Axes]:
    """Score one series as `detect` does, and draw the evidence for each direction.

    The six axes hold the series, the forward and the backward residuals, both their distributions,
    and each direction's residuals against the value before. In the true direction they are further
    from Gaussian, and that value says nothing about them. The model is the one behind `score`,
    which BIC chooses.

    Parameters
    ----------
    x : array_like
        One series, oldest value first.
    axes : sequence of matplotlib.axes.Axes, optional
        The six in which to draw. By default, those of a new figure.
    **options
        `help()` explains each, as does docs/reference.md.

    Returns
    -------
    list of matplotlib.axes.Axes

    Examples
    --------
    >>> plot_window(x, max_order=(2, 2))  # doctest: +SKIP
    """
    # Imported here, so that the other plots, and the report, do not wait for Numba.
    from timearrow.analyses.api import detect

    result, values = detect(x, **options), as_floats(x, "x")
    if result.status != "ok":
        raise InputError(f"the window has no residuals to draw: its status is {result.status}")
    panels = _new_panels() if axes is None else list(np.ravel(np.array(axes, object)))
    if len(panels) != _PANELS:
        raise InputError(f"plot_window needs {_PANELS} axes, but got {len(panels)}")
    whole, *in_time, spread, forward_past, backward_past = map(axes_or_new, panels)
    (p, q), residuals = _residuals(values, ScoreSettings.parse(options))

    whole.plot(values, color=COLOURS["ink"], linewidth=0.8)
    whole.set(xlabel="Sample", ylabel="Value")
    whole.set_title(verdict(result), loc="left", size="medium", wrap=True)
    edges = np.linspace(-1, 1, 41) * np.abs(residuals).max()
    ways = [
        ("Forward", COLOURS["forward"], 1, forward_past),
        ("Backward", COLOURS["backward"], -1, backward_past),
    ]
    for (name, colour, step, past), ax, noise in zip(ways, in_time, residuals, strict=True):
        ax.plot(noise[::step], color=colour, linewidth=0.8)
        ax.set(xlabel="Sample", ylabel="Residual", ylim=1.05 * edges[[0, -1]])
        ax.set_title(f"{name} residuals of ARMA({p}, {q})", loc="left", size="medium")
        line = "-" if step > 0 else "--"
        spread.hist(noise, edges, density=True, histtype="step", color=colour, ls=line, label=name)
        past.plot(values[::step][:-1], noise[1:], ".", color=colour, ms=3, alpha=0.6)
        before = "Previous value" if step > 0 else "Next value"
        past.set(xlabel=before, ylabel=f"{name} residual", ylim=ax.get_ylim())
    fine = np.linspace(edges[0], edges[-1], 400)
    gaussian = np.exp(-(fine**2) / 2) / np.sqrt(2 * np.pi)
    spread.plot(fine, gaussian, color=COLOURS["grey"], linewidth=1, label="Gaussian")
    spread.set(xlabel="Residual", ylabel="Density")
    add_legend(spread, *spread.get_legend_handles_labels(), columns=3)
    return panels


def _residuals(values: np.ndarray, settings: ScoreSettings) -> tuple[list[int], np.ndarray]:
    """The orders, and the residuals of the series and of its reversal, each of variance 1."""
    from timearrow.analyses.direction.arma import fit_arma
    from timearrow.analyses.screening import screen

    canonical, _, (orientation,) = screen(Batch(values, np.array([0, len(values)])))
    _, fits = fit_arma(canonical, settings)
    residuals = fits.residuals.values[:: -1 if orientation < 0 else 1]
    return fits.orders[0].tolist(), residuals / residuals.std(axis=1, keepdims=True)


def _new_panels() -> list[Axes]:
    from matplotlib import pyplot

    mosaic = "aaaaaa;bbbccc;ddeeff"
    _, panels = pyplot.subplot_mosaic(mosaic, figsize=(10, 7.5), layout="constrained")
    return [panels[name] for name in sorted(panels)]
