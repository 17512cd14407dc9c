"""A chart as the compact JSON that the page's script draws."""

import math
from dataclasses import fields
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib import dates

from timearrow.core.arrays import Floats
from timearrow.plots.chart import Axis, Cells, Chart, Mark
from timearrow.plots.colours import ColourScale
from timearrow.plots.drawing import ticks_for
from timearrow.plots.labels import number

# Positions are kept to this share of their axis, which is finer than any screen or printer.
_RESOLUTION = 1e-4
# Printable, and with no meaning in JSON or in an attribute.
_LETTERS = np.r_[ord("(") : ord("<"), ord("=") : ord("\\"), ord("]") : 0x7F, 0xA1:0xD800]


def pack(chart: Chart) -> dict[str, Any]:
    legend = {id(mark) for mark in chart.legend}
    return {
        "x": _axis(chart.x, is_long=chart.wide),
        "y": _axis(chart.y),
        "height": chart.height,
        "wide": chart.wide,
        "marks": [_mark(mark, chart, in_legend=id(mark) in legend) for mark in chart.marks],
    }


def _axis(axis: Axis, *, is_long: bool = False) -> dict[str, Any]:
    ticks = list(axis.ticks) or _automatic_ticks(axis.start, axis.end, axis.kind, is_long)
    positions = _positions([at for at, _ in ticks], axis)
    packed = {"start": axis.start, "end": axis.end, "label": axis.label, "kind": axis.kind}
    return packed | {"at": positions, "labels": [label for _, label in ticks]}


@lru_cache(maxsize=256)
def _automatic_ticks(start: float, end: float, kind: Any, is_long: bool) -> list[tuple[float, str]]:
    if kind == "hidden":
        return []
    locator, formatter = ticks_for(Axis(start, end, kind=kind), is_long=is_long)
    ends = dates.num2date([start, end]) if kind == "dates" else (start, end)
    margin = 1e-9 * (end - start)
    positions = [at for at in locator.tick_values(*ends) if start - margin <= at <= end + margin]
    labels = formatter.format_ticks(positions)
    if offset := formatter.get_offset():
        labels[0] = f"{labels[0]} ({offset})"
    return list(zip(positions, labels, strict=True))


def _mark(mark: Mark, chart: Chart, *, in_legend: bool) -> dict[str, Any]:
    packed: dict[str, Any] = {"kind": type(mark).__name__}
    for field in fields(mark):
        value = getattr(mark, field.name)
        match field.name:
            case "x" | "y":
                value = _positions(value, getattr(chart, field.name))
            case "edges":
                value = _listed(_rounded(value, _decimals(1e-3 * np.diff(value).min())))
            case "values":
                packed["levels"], value = _coded(mark)
            case "marked" if value is not None:
                value = _as_text(_flat(mark, value) + ord("0"))
            case "scale":
                value = _scale(value, with_bar=value is chart.colour_bar)
            case "label" if not in_legend:
                continue
        packed[field.name] = value
    return packed


def _flat(mark: Mark, values: np.ndarray) -> np.ndarray:
    if isinstance(mark, Cells) and mark.antisymmetric:
        return values[~np.tri(len(values), dtype=bool)]
    return values.ravel()


def _coded(mark: Any) -> tuple[list[float | None], str]:
    """The distinct values, to the digits that the pointer's tip shows, and a letter for each value.

    Letters rise as the values do. These make up most of a page, and deflate well.
    """
    values, stops = _flat(mark, mark.values), mark.scale.stops
    is_p = mark.scale.palette == "p_value"
    sizes = np.floor(np.log10(np.maximum(np.abs(values), 1e-30)))
    decimals = (1 if is_p else 2) - np.nan_to_num(sizes)
    if isinstance(mark, Cells) and not is_p:
        decimals = np.minimum(decimals, _decimals(np.diff(stops).min() / 2))
    rounded = _rounded(np.maximum(values, 1e-30) if is_p else values, decimals)
    levels, codes = np.unique(rounded, return_inverse=True)
    return _listed(levels), _as_text(_LETTERS[codes])


def _as_text(code_points: np.ndarray) -> str:
    return code_points.astype("<u4").tobytes().decode("utf-32-le")


def _scale(scale: ColourScale, *, with_bar: bool) -> dict[str, Any]:
    stops = [float(f"{stop:.6g}") for stop in scale.stops]
    packed = {"palette": scale.palette, "stops": stops, "name": scale.name}
    if not with_bar:
        return packed
    ticks = [(at, number(at)) for at in scale.ticks]
    ticks = ticks or _automatic_ticks(stops[0], stops[-1], "numbers", False)
    at = scale.positions(np.array([at for at, _ in ticks])).round(3).tolist()
    bar = {"label": scale.label, "at": at, "labels": [label for _, label in ticks]}
    return packed | {"bar": bar | {"beyond": scale.beyond}}


def _positions(values: Any, axis: Axis) -> Any:
    span = axis.start if axis.kind == "log" else abs(axis.end - axis.start)
    return _listed(_rounded(np.asarray(values, float), _decimals(_RESOLUTION * span)))


def _decimals(step: float) -> int:
    return int(np.ceil(-np.log10(max(step, 1e-30))))


def _rounded(values: Floats, decimals: Any) -> Floats:
    up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
    return np.rint(values * up / down) * down / up + 0.0


def _listed(values: Floats) -> Any:
    """As JSON, which has null for NaN."""
    if np.isfinite(values).all():
        return values.tolist()
    return [x if math.isfinite(x) else None for x in values.tolist()]
