"""Which features the general model takes at each time scale, and what symmetries they have.

A measure is a number such as a signal's skew, or the lagged correlation of two signals. Its mirror
image is the same measure of the reversed window. Their sum is a feature that reversal leaves alone
(even), and their difference one that it negates (odd). Stored weights rest on this list.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from timearrow.core.arrays import Floats, Integers, Singles
from timearrow.core.batch import Batch
from timearrow.kernels.model import features as kernel
from timearrow.kernels.model import signals as s
from timearrow.kernels.model.signals import CUBE, SIZE, VALUE

Product = tuple[int, int, int]
"""Two rows of signals, and how many lags later the second is taken."""

_DIRECTED = (s.STEP, s.SHORT, s.LONG, s.BURST)
_UNSIGNED = (s.ENVELOPE, s.BURST, s.BURST_B)
_ROW_TWINS = [
    (3 * signal + form, 3 * signal + 3 + form) for signal in _DIRECTED for form in s.FORMS
]
_ROW_TWINS += [(s.SWING, s.SWING_B), (s.RUN, s.RUN_B)]
_MIRROR_ROW = dict(_ROW_TWINS) | {backward: forward for forward, backward in _ROW_TWINS}


class Measure(NamedTuple):
    place: int
    """Among the kernel's measures."""
    mirror: int
    mirror_sign: int
    is_signed: bool
    """Whether negating the window negates it."""


def _correlations() -> Iterator[Product]:
    def of(a: int, form_a: int, b: int, form_b: int, *lags: int) -> list[Product]:
        return [(3 * a + form_a, 3 * b + form_b, lag) for lag in lags]

    for level in (s.LEVEL, s.WAVE, s.ENVELOPE):
        yield from of(level, VALUE, level, SIZE, 1, 2, 4)
        yield from of(level, VALUE, level, CUBE, 1, 2, 4)
        yield from of(level, SIZE, level, CUBE, 1)
    for residual in (s.STEP, s.SHORT, s.LONG):
        lags = (1, 2, 4) if residual == s.STEP else (-4, -2, -1, 1, 2, 4)
        yield from of(residual, VALUE, residual, SIZE, *lags)
        yield from of(residual, VALUE, residual, CUBE, *lags)
        yield from of(residual, SIZE, residual, SIZE, 1, 3)
        for level in (s.LEVEL, s.WAVE):
            for own, other in ((VALUE, SIZE), (SIZE, VALUE), (SIZE, SIZE), (VALUE, CUBE)):
                yield from of(residual, own, level, other, -1)
        yield from of(residual, CUBE, s.LEVEL, VALUE, -1)
        yield from of(residual, SIZE, s.WAVE, SIZE, 2)
        yield from of(residual, SIZE, s.ENVELOPE, VALUE, -3, 3)
    yield from of(s.ENVELOPE, VALUE, s.WAVE, VALUE, 0, 1, 2, 4)
    yield from of(s.ENVELOPE, VALUE, s.WAVE, SIZE, 1, 2, 4)
    yield from of(s.ENVELOPE, VALUE, s.LEVEL, VALUE, 0, 2, 8)
    yield from of(s.ENVELOPE, VALUE, s.ENVELOPE, VALUE, 2, 8)
    yield from of(s.BURST, SIZE, s.ENVELOPE, VALUE, -1)
    yield from of(s.BURST, CUBE, s.SHORT, VALUE, -1, 0, 1)
    for row, residual in product((s.SWING, s.RUN), (s.SHORT, s.LONG)):
        yield from ((row, 3 * residual + form, 1) for form in (VALUE, SIZE))
    for row in (3 * s.LEVEL, 3 * s.ENVELOPE, 3 * s.SHORT + SIZE):
        yield from ((row, time, 0) for time in (s.TIME, s.TIME_SQUARED))


def _measures(products: dict[Product, int]) -> Iterator[Measure]:
    """Every measure. It numbers the `products` that they need."""

    def place(first: int, second: int, lag: int) -> int:
        key = min((first, second, lag), (second, first, -lag))
        return kernel.PRODUCTS + products.setdefault(key, len(products))

    def is_signed(row: int) -> bool:
        return row < s.SWING and row % 3 != SIZE and row // 3 not in _UNSIGNED

    for signal in (s.LEVEL, s.WAVE, s.ENVELOPE, *_DIRECTED):
        twin = signal + (signal in _DIRECTED)
        for shape in range(s.SHAPES):
            if shape == s.DRIFT and signal != s.STEP:
                continue
            signed = shape < s.SPREAD and signal not in _UNSIGNED
            own = signal * s.SHAPES + shape
            if signal == s.STEP:  # The backward steps are the forward ones, negated.
                yield Measure(own, own, -1 if signed else 1, signed)
            else:
                yield Measure(own, twin * s.SHAPES + shape, 1, signed)
    for own in (*range(kernel.REFLECTIONS, kernel.REFLECTIONS + 6), kernel.SEGMENT_LENGTH):
        yield Measure(own, own, 1, False)
    yield Measure(kernel.CURVE, kernel.CURVE_B, 1, False)
    for first, second, lag in _correlations():
        signed = is_signed(first) != is_signed(second)
        if first // 3 == second // 3 == s.STEP:
            mirror, sign = place(first, second, -lag), -1 if signed else 1
        else:
            mirror = place(_MIRROR_ROW.get(first, first), _MIRROR_ROW.get(second, second), -lag)
            sign = -1 if second == s.TIME else 1
        yield Measure(place(first, second, lag), mirror, sign, signed)


def _tables() -> tuple[Integers, Integers, Integers]:
    products: dict[Product, int] = {}
    groups: list[list[tuple[int, int, int]]] = [[], [], [], []]
    for measure in _measures(products):
        for is_odd, sign in enumerate((measure.mirror_sign, -measure.mirror_sign)):
            if measure.place != measure.mirror or sign > 0:
                term = measure.place, measure.mirror, sign
                groups[2 * is_odd + measure.is_signed].append(term)
    return np.array(list(products)), np.vstack(groups), np.cumsum([0, *map(len, groups)])


PRODUCTS, TERMS, GROUP_EDGES = _tables()
"""Features come in four groups: changed by nothing, by negation, by reversal, and by both."""
WIDTH, FIRST_ODD = int(GROUP_EDGES[4]), int(GROUP_EDGES[2])


class Features(NamedTuple):
    """Of single windows, or averaged over those of a series."""

    values: Singles
    """[row, scale, feature]"""
    spans: Singles
    """[row, scale]: the length in lags, or 0 at a scale that the windows are too short for."""

    def oriented(self, signs: Integers | Floats) -> "Features":
        """The features of the reversed window wherever the sign is -1."""
        values = self.values.copy()
        values[..., FIRST_ODD:] *= signs[:, None, None].astype(np.float32)
        return Features(values, self.spans)


def describe(windows: Batch) -> Features:
    """The features of standardised windows."""
    values = np.zeros((len(windows), kernel.SCALES, WIDTH), np.float32)
    spans = np.zeros(values.shape[:2], np.float32)
    kernel.describe_scales(windows.values, windows.offsets, PRODUCTS, TERMS, values, spans)
    return Features(values, spans)
