"""Command-line options made from a settings class, so that each is declared once."""

from collections.abc import Callable, Collection
from functools import wraps
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click
from click.core import ParameterSource
from pydantic.fields import FieldInfo

from timearrow.core.settings import Settings

Command = Callable[..., None]

_METAVARS = {int: "INTEGER", float: "NUMBER"}


def options_from(
    settings: type[Settings], *, without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Give a command one option for each field of `settings`.

    The command receives only the options that the user gave, as text: defaults and checks are
    left to `settings.parse`.
    """
    fields = {name: field for name, field in settings.model_fields.items() if name not in without}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_given_options(**values: Any) -> None:
            source_of = click.get_current_context().get_parameter_source
            omitted = {
                name for name in fields if source_of(name) is not ParameterSource.COMMANDLINE
            }
            command(**{name: value for name, value in values.items() if name not in omitted})

        for name, field in reversed(fields.items()):
            _option(name, field)(with_given_options)
        return with_given_options

    return decorate


def _option(name: str, field: FieldInfo) -> Callable[[Command], Command]:
    flag = name.replace("_", "-")
    kind = _bare(field.annotation)
    if kind is bool:
        return click.option(f"--{flag}/--no-{flag}", name, help=help_of(field))
    items = get_args(kind) if get_origin(kind) is tuple else (kind,)
    repeatable = items[-1] is ...
    if repeatable:
        items = items[:1]
    return click.option(
        f"--{flag}",
        name,
        nargs=len(items),
        multiple=repeatable,
        metavar=" ".join(_metavar(_bare(item)) for item in items),
        help=help_of(field),
    )


def _bare(kind: Any) -> Any:
    """The type without its constraints and without `| None`."""
    if get_origin(kind) is Annotated:
        return _bare(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        members = [member for member in get_args(kind) if member is not NoneType]
        if len(members) == 1:
            return _bare(members[0])
    return kind


def _metavar(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return "[" + "|".join(map(str, get_args(kind))) + "]"
    return _METAVARS.get(kind, "TEXT")


def help_of(field: FieldInfo) -> str:
    """The option's meaning on one line, and its default."""
    text = " ".join((field.description or "").split())
    default = field.default
    if isinstance(default, tuple):
        is_list = ... in get_args(_bare(field.annotation))  # As opposed to a pair of arguments.
        default = ("," if is_list else " ").join(map(str, default))
    if isinstance(default, str | int | float) and default != "" and default is not False:
        return f"{text}  [default: {default}]"
    return text
