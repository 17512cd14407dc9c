"""Writes timearrow/__init__.pyi, in which editors and type checkers find each call's options.

python -m jobs.signatures

A call that takes `**options` gets its keywords at run time, from its settings. The stub spells them
out with the same defaults, and with the types that the settings accept.
"""

import ast
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import timearrow
from timearrow.analyses.model.train_settings import TrainSettings
from timearrow.pipeline.settings import RunSettings
from timearrow.store.run_file import Progress

STUB = Path(timearrow.__file__).with_suffix(".pyi")
HEADER = """\
# `python -m jobs.signatures` writes this file, for editors and type checkers.

import os
from collections.abc import Callable, Iterable
from typing import Any, Literal

import pandas as pd
from distributed import Client
from numpy.typing import ArrayLike
"""
FIELDS = RunSettings.model_fields | TrainSettings.model_fields
# The options whose validators take more than their fields' types say.
ACCEPTED = {
    "cluster": "dict[str, Any] | None",
    "events": "str | int | Iterable[str | int] | dict[Any, str] | None",
    "events_file": "str | os.PathLike[str] | None",
    "mains": 'Literal["auto", "keep", "50", "60", 50, 60]',
    "missing": "str | float | Iterable[str | float]",
    "model": "Model | str | os.PathLike[str] | Literal[False] | None",
    "reject": "str | float | None",
    "series": "str | int | Iterable[str | int]",
    "subjects": "str | os.PathLike[str] | None",
}


def _type(kind: Any) -> str:
    origin, members = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _type(members[0])
    if origin in (Union, UnionType):
        return " | ".join(map(_type, members))
    if origin is Literal:
        return f"Literal{list(members)}"
    if origin is tuple and members[-1] is ...:  # A repeatable option also takes a single value.
        return f"{_type(members[0])} | Iterable[{_type(members[0])}]"
    if origin is tuple:
        return f"tuple[{', '.join(map(_type, members))}] | list[{_type(members[0])}]"
    return "None" if kind is NoneType else kind.__name__


def _definition(call: Callable[..., Any]) -> Iterator[str]:
    (source,) = ast.parse(inspect.getsource(call)).body
    own = {each.arg: each for each in ast.walk(source.args) if isinstance(each, ast.arg)}
    yield f"def {call.__name__}("
    for kind, parameters in groupby(inspect.signature(call).parameters.values(), lambda p: p.kind):
        if kind is inspect.Parameter.KEYWORD_ONLY:
            yield "    *,"
        for each in parameters:
            if each.name in own:
                annotation = _as_written(own[each.name].annotation)
            else:
                annotation = ACCEPTED.get(each.name) or _type(FIELDS[each.name].annotation)
            default = " = ..." if inspect.isfunction(each.default) else f" = {each.default!r}"
            yield f"    {each.name}: {annotation}{default * (each.default is not each.empty)},"
        if kind is inspect.Parameter.POSITIONAL_ONLY:
            yield "    /,"
    yield f") -> {_as_written(source.returns)}: ..."


def _as_written(annotation: ast.expr) -> str:
    """Without the quotes that spare the source an import."""
    return ast.unparse(annotation).strip("'")


def stub() -> str:
    public = {name: getattr(timearrow, name) for name in timearrow.__all__}
    calls = [each for each in public.values() if inspect.isfunction(each)]
    spelled_out = [call for call in calls if hasattr(call, "__signature__")]
    homes = defaultdict(list)
    for each in (*public.values(), Progress):
        if each not in spelled_out:
            homes[each.__module__].append(each.__name__)
    lines = [HEADER, *(f"from {home} import {', '.join(homes[home])}" for home in sorted(homes))]
    lines += ["\n__all__ = [", *(f"    {name!r}," for name in public), "]\n__version__: str\n"]
    lines += (line for call in spelled_out for line in _definition(call))
    return "\n".join(lines).replace("'", '"') + "\n"


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
