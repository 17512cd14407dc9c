"""Seeded processes whose direction, or lack of one, is known."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from timearrow.core.settings import takes_options
from timearrow.simulate.settings import SimulationSettings

if TYPE_CHECKING:
    from timearrow.core.arrays import Floats
    from timearrow.simulate.coupled import COUPLED
    from timearrow.simulate.linear import LINEAR
    from timearrow.simulate.nonlinear import NONLINEAR
    from timearrow.simulate.reversible import REVERSIBLE

__all__ = ["COUPLED", "LINEAR", "NONLINEAR", "REVERSIBLE", "simulate"]

# Each is in the module of its name, and is imported on first use so that `--help` stays quick.
_FAMILIES = ("LINEAR", "NONLINEAR", "REVERSIBLE", "COUPLED")


@takes_options(SimulationSettings)
def simulate(process: str = "arma", **options: Any) -> "Floats":
    """Draw series that run forward.

    Parameters
    ----------
    process : str
        What to simulate. The series are independent of each other, except in `ring`.
    **options
        `help()` explains each, as does docs/reference.md.

    Returns
    -------
    numpy.ndarray
        A series in each row, oldest value first.

    Examples
    --------
    >>> simulate("arma", count=3, length=200, r=0.5, seed=1).shape
    (3, 200)
    """
    import numpy as np

    from timearrow.simulate.draw import Draw

    settings = SimulationSettings.parse({"process": process, **options})
    processes = {name: each for family in _FAMILIES for name, each in __getattr__(family).items()}
    draw = Draw(np.random.default_rng(settings.seed), settings)
    series = processes[settings.process](draw)[:, -settings.length :]
    if settings.observation_noise:
        spread = settings.observation_noise * series.std(axis=1, keepdims=True)
        series = series + spread * draw.generator.standard_normal(series.shape)
    return np.ascontiguousarray(series)


def __getattr__(name: str) -> Any:
    if name not in _FAMILIES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{name.lower()}"), name)
