"""Options that govern how one window is fitted, scored and decided."""

import os
from typing import Annotated, Any, Literal

from pydantic import Field, field_serializer, model_validator

from timearrow.limits import MAX_ORDER
from timearrow.settings.base import Settings

Order = Annotated[int, Field(ge=0, le=MAX_ORDER)]
Level = Annotated[float, Field(gt=0, lt=1)]
HsicMethod = Literal["gamma", "permutation"]
Permutations = Annotated[int, Field(ge=19, le=100_000)]


class ScoreSettings(Settings):
    max_order: tuple[Order, Order] = (5, 5)
    """Largest AR and MA orders to try, each up to 10."""

    criterion: Literal["aic", "bic"] = "aic"
    """What chooses among the orders."""

    alpha: Level = 0.003
    """A window gets a direction only if `p_direction` is below this."""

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

    model: Any = None
    """A model file from `timearrow train`, whose scores are added to each window's."""

    @model_validator(mode="before")
    @classmethod
    def _load_model(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Read once, here, so that workers need not see the file and all use the same model."""
        model = options.get("model")
        if model is None:
            return options
        from timearrow.learn.model import Model
        from timearrow.learn.model_file import load_model

        if not isinstance(model, Model | str | os.PathLike):
            raise ValueError("model: give a model file, or what `train` returned")
        return options if isinstance(model, Model) else options | {"model": load_model(model)}

    @field_serializer("model", when_used="unless-none")
    def _name_by_content(self, model: Any) -> str:
        return f"{model.method} {model.digest[:16]}"
