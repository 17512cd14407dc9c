"""The option that chooses the learnt model."""

import os
from typing import Any

from pydantic import field_serializer, model_validator

from timearrow.core.settings import Settings


class ModelSettings(Settings):
    model: Any = None
    """A model file from `timearrow train`, whose scores are added to each window's."""

    @model_validator(mode="before")
    @classmethod
    def _load_model(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Read once, here, so that workers need not see the file and all use the same model."""
        model = options.get("model")
        if model is None:
            return options
        from timearrow.analyses.model.model import Model, load_model

        if not isinstance(model, Model | str | os.PathLike):
            raise ValueError("model: give a model file, or what `train` returned")
        return options if isinstance(model, Model) else options | {"model": load_model(model)}

    @field_serializer("model", when_used="unless-none")
    def _name_by_content(self, model: Any) -> str:
        return f"{model.method} {model.digest[:16]}"
