"""Finds the windows that can be scored, and puts them in the form that analyses start from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.batch import Batch
from timearrow.kernels.screening.canonical import canonicalise
from timearrow.kernels.screening.determinism import mark_deterministic
from timearrow.preprocess.steady_waves import Waves

if TYPE_CHECKING:
    from timearrow.windows.placement import Placement

Value = TypeVar("Value")


@dataclass(frozen=True)
class Screened:
    """Windows whose status is `ok`. There is at least one.

    Of a window and its reversal, one is chosen as canonical by their values alone, so both have the
    same `canonical` values. An analysis computes on those, and mirrors its results where
    `orientations` is -1. Reversing an input then mirrors its results exactly.
    """

    given: Batch
    canonical: Batch
    """Standardised, and in canonical order."""
    orientations: Integers
    """1 where the canonical order is the given one, -1 where it is the reverse, 0 if both are."""
    rates: Floats
    """Samples a second, or NaN."""
    placement: "Placement | None"
    """Where each lies in its series. None for windows that stand alone, and are not pooled."""
    filtered: Flags
    """Whether the run has put each through a zero-phase filter."""
    waves: Waves
    """[window, wave]: the steady waves that were found in its whole series."""
    _shared: dict[Any, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.canonical)

    def shared(self, compute: Callable[..., Value], *arguments: Any) -> Value:
        """`compute(self, *arguments)`, computed once however many analyses ask for it."""
        key = (compute, *arguments)
        if key not in self._shared:
            self._shared[key] = compute(self, *arguments)
        value: Value = self._shared[key]
        return value


def screen(windows: Batch) -> tuple[Batch, Integers, Integers]:
    """The windows standardised and in canonical order, their statuses and their orientations."""
    canonical = np.empty(len(windows.values))
    statuses, orientations = np.empty((2, len(windows)), np.int64)
    canonicalise(windows.values, windows.offsets, canonical, statuses, orientations)
    mark_deterministic(canonical, windows.offsets, statuses)
    return Batch(canonical, windows.offsets), statuses, orientations
