"""Options that describe a simulated process."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from timearrow.core.limits import MAX_ORDER, MAX_WINDOW_POINTS
from timearrow.core.settings import Settings

_MAX_POINTS = 200_000_000
_MAX_SERIES = 1_000_000

# fmt: off
ProcessName = Literal[
    "arma", "ar1", "random-ar", "random-walk",
    "logistic", "henon", "tent", "ricker", "lozi", "shift", "lorenz-x", "lorenz-z", "mackey-glass",
    "threshold-ar", "bilinear",
    "gaussian-arma", "lognormal-ar", "iid-student", "volatility", "symmetric-ma", "rounded-ar",
    "outliers", "iid-binary", "noisy-sine", "rounded-sine",
    "ring",
]
# fmt: on
NoiseName = Literal["power", "gaussian", "laplace", "cauchy", "student", "uniform", "exponential"]


class SimulationSettings(Settings):
    process: ProcessName = "arma"
    """What to simulate. `arma` is the thesis's ARMA(2,2). In `ring` each series drives the next."""

    count: Annotated[int, Field(ge=1, le=_MAX_SERIES)] = 100
    """Number of series."""

    length: Annotated[int, Field(ge=1, le=10 * MAX_WINDOW_POINTS)] = 500
    """Points in each series."""

    seed: Annotated[int, Field(ge=0)] = 0
    """The same seed gives the same series."""

    noise: NoiseName = "power"
    """What drives the linear processes and `symmetric-ma`. `student` has 5 degrees of freedom."""

    r: Annotated[float, Field(gt=0, le=10)] = 2.0
    """The exponent of the `power` noise, sgn(Z)|Z|^r. At 1 it is Gaussian."""

    phi: Annotated[float, Field(gt=-1, lt=1)] = 0.618
    """The coefficient of `ar1`."""

    order: Annotated[int, Field(ge=1, le=MAX_ORDER)] = 2
    """The order of `random-ar`."""

    coupling: Annotated[float, Field(ge=-0.45, le=0.45)] = 0.2
    """How strongly each series of `ring` drives the next. A ring needs three to be irreversible."""

    observation_noise: Annotated[float, Field(ge=0, le=100)] = 0.0
    """Gaussian noise to add afterwards, in standard deviations of the series."""

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.count * self.length > _MAX_POINTS:
            raise ValueError(f"count times length is limited to {_MAX_POINTS:,} points")
        return self
