"""What all groups of settings share: they are frozen, checked and explain their refusals."""

import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from timearrow.core.errors import SettingsError


def as_tuple(value: object) -> tuple[Any, ...]:
    """The values of a repeatable option, which may be given as a single one."""
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


_SECONDS_IN = {"ms": 0.001, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
_DURATION = re.compile(rf"(\d+\.?\d*|\.\d+)({'|'.join(_SECONDS_IN)})")


def seconds_in(duration: str) -> float:
    """The length of a duration such as "4s" or "500ms"."""
    match = _DURATION.fullmatch(duration)
    if match is None or float(match[1]) == 0:
        raise ValueError("give a number of samples, or a duration such as 4s (ms, s, min, h, d)")
    return float(match[1]) * _SECONDS_IN[match[2]]


def _extent(value: Any) -> int | str:
    text = str(value).replace(" ", "").lower()
    if re.fullmatch(r"0*[1-9]\d{0,14}(\.0*)?", text):
        return int(float(text))
    seconds_in(text)
    return text


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, as_tuple(value)))


def _comma_separated(value: Any) -> tuple[Any, ...]:
    return tuple(
        item.strip() if isinstance(item, str) else item
        for given in as_tuple(value)
        for item in (given.split(",") if isinstance(given, str) else [given])
    )


Repeatable = BeforeValidator(as_tuple)
CommaSeparated = BeforeValidator(_comma_separated)
Extent = Annotated[int | str, BeforeValidator(_extent)]
"""A number of samples, or a duration such as 4s."""
Texts = Annotated[tuple[str, ...], BeforeValidator(_texts)]
Level = Annotated[float, Field(gt=0, lt=1)]
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class WhenAbsent:
    """Marks an option whose default is not how timearrow behaved before the option existed.

    A stored run that does not record the option is taken to have had this value.
    """

    value: Any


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
    def when_absent(cls) -> dict[str, Any]:
        """For each option, as JSON, the value that a stored run had if it does not record one."""
        values = cls.model_construct().model_dump(mode="json")
        for name, field in cls.model_fields.items():
            for mark in field.metadata:
                if isinstance(mark, WhenAbsent):
                    values[name] = mark.value
        return values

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


def takes_options(
    settings: type[Settings], *, without: Collection[str] = ()
) -> Callable[[Function], Function]:
    """Spell out a function's `**options` as keywords, in its signature and in its docstring.

    So `help()` and notebooks show each option, and each is still declared once. Their descriptions
    replace the docstring's entry for `**options`. Editors read `timearrow/__init__.pyi` instead.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        named = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        taken = {*without, *(parameter.name for parameter in named)}
        described = []
        for name, field in settings.model_fields.items():
            if name not in taken:
                default = None if field.default_factory else field.default
                named.append(
                    inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
                )
                meaning = textwrap.indent(inspect.cleandoc(field.description or ""), "    ")
                described.append(f"{name} : default {default!r}\n{meaning}")
        vars(function)["__signature__"] = signature.replace(parameters=named)
        text = inspect.cleandoc(function.__doc__ or "")
        function.__doc__ = re.sub(r"\*\*options\n.*", lambda _: "\n".join(described), text)
        return function

    return decorate
