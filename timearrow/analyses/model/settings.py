"""The option that chooses the learnt model."""

import os
from typing import TYPE_CHECKING, Any, Self

from pydantic import field_serializer, model_validator

from timearrow.core.settings import Settings
from timearrow.preprocess.settings import PrepareSettings

if TYPE_CHECKING:
    from timearrow.analyses.model.model import Model

_OFF = "none"


class ModelSettings(Settings):
    model: Any = None
    """A model file from `timearrow train`, or `none`. By default, the built-in general model."""

    @property
    def uses_model(self) -> bool:
        return self.model is not False

    @property
    def trained_model(self) -> "Model | None":
        """The user's own model, if one was given."""
        return self.model or None

    @model_validator(mode="before")
    @classmethod
    def _load_model(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Read once, here, so that workers need not see the file and all use the same model."""
        model = options.get("model")
        if model is None or model is False:
            return options
        if isinstance(model, str) and model.lower() == _OFF:
            return options | {"model": False}
        from timearrow.analyses.model.model import Model, load_model

        if not isinstance(model, Model | str | os.PathLike):
            raise ValueError(f"model: give a model file, what `train` returned, or {_OFF!r}")
        model = model if isinstance(model, Model) else load_model(model)
        # Taking out hum changes the features, so by default a run does as training did.
        inherited = {"mains": model.mains} if issubclass(cls, PrepareSettings) else {}
        return inherited | options | {"model": model}

    @model_validator(mode="after")
    def _require_preparation(self) -> Self:
        # A run's settings are both kinds. Those of `score` prepare nothing, and cannot be checked.
        if self.trained_model and isinstance(self, PrepareSettings):
            self.trained_model.require_preparation(self)
        return self

    @field_serializer("model", when_used="unless-none")
    def _name_by_content(self, model: Any) -> str:
        return f"{model.method} {model.digest[:16]}" if model else _OFF
