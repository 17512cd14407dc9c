"""What all groups of settings share: they are frozen, checked and explain their refusals."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from timearrow.errors import SettingsError


def as_tuple(value: object) -> tuple[Any, ...]:
    """The values of a repeatable option, which may be given as a single one."""
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


Repeatable = BeforeValidator(as_tuple)


class Settings(BaseModel):
    """A group of options. The docstring under each field is its help text."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True
    )

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        """Check a user's options, raising a `SettingsError` that names each wrong one."""
        try:
            return cls.model_validate(dict(options))
        except ValidationError as error:
            raise SettingsError("; ".join(map(cls._explain, error.errors()))) from None

    @classmethod
    def _explain(cls, problem: ErrorDetails) -> str:
        message = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            return message
        name = str(problem["loc"][0])
        if problem["type"] == "extra_forbidden":
            nearest = get_close_matches(name, cls.model_fields, n=1)
            return f"unknown option {name!r}" + "".join(f" (did you mean {n!r}?)" for n in nearest)
        if problem["type"] == "missing":
            return f"{name}: a value is missing"
        return f"{name}: {message}, but got {problem['input']!r}"
