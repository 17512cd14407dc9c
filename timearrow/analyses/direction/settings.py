"""Options that govern how a window is fitted and how its direction is decided."""

from typing import Annotated, Literal

from pydantic import Field

from timearrow.core.limits import MAX_ORDER
from timearrow.core.settings import Level, Settings

Order = Annotated[int, Field(ge=0, le=MAX_ORDER)]
HsicMethod = Literal["gamma", "permutation"]
Permutations = Annotated[int, Field(ge=19, le=100_000)]


class DirectionSettings(Settings):
    max_order: tuple[Order, Order] = (5, 5)
    """Largest AR and MA orders to try, each up to 10."""

    criterion: Literal["aic", "bic"] = "aic"
    """What chooses among the orders."""

    alpha: Level = 0.003
    """A window, series or input gets a direction only if `p_direction` is below this."""

    hsic_alpha: Level = 0.05
    """Significance level of the independence and normality tests in the thesis's rule."""

    hsic_delta: Annotated[float, Field(ge=0, lt=1)] = 0.05
    """Least difference between the two HSIC p-values in the thesis's rule."""

    hsic_gap: Annotated[int, Field(ge=0, le=1_000_000)] = 0
    """Points skipped between HSIC pairs; 2 takes every third. Widened to keep at most 500 pairs."""

    hsic_lags: Annotated[int, Field(ge=1, le=20)] = 1
    """How many past values each residual is tested against."""

    hsic_method: HsicMethod = "gamma"
    """Where HSIC's p-values come from. Permutations are far slower."""

    hsic_permutations: Permutations = 999
    """Number of shuffles when the HSIC method is `permutation`."""
