"""The whole multichannel test, of one group of channels in one condition."""

from collections.abc import Iterator
from math import isnan
from typing import NamedTuple, Self

import numpy as np

from timearrow.analyses.multichannel.channels import Channels, Profile, profile_of
from timearrow.analyses.multichannel.moments import Moments
from timearrow.analyses.multichannel.pairs import PairEvidence, best_lags
from timearrow.analyses.multichannel.result import System
from timearrow.analyses.multichannel.settings import MultichannelSettings
from timearrow.analyses.multichannel.sines import set_sines_aside
from timearrow.analyses.multichannel.skew import find_scan, find_skew, looks_skewed, without_skew
from timearrow.analyses.multichannel.sums import LaggedSums, lagged_sums, samples_needed
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.arrays import Integers
from timearrow.core.columns import LEVEL
from timearrow.core.extents import samples_in
from timearrow.core.wording import count_of

# How many sums one pass over the samples may fill, and how many are then examined at a time.
_SUMS_A_PASS, _SUMS_AT_ONCE = 2**24, 2**17
# Below this share of values at complete times, each pair of channels is tested on its own times.
_LEAST_COMPLETENESS = 0.95
# An arrow that is still this clear without the skew, or without hum, is the signal's own.
_CLEAR_LEVEL = 0.001
# A skew shows at the shortest lags.
_SKEW_LAGS = [1, 2]
_EXCERPT_VALUES, _LEAST_EXCERPT = 2**19, 4096
_TRUNCATED = (
    "With so few independent samples for each channel, entropy production covers only the leading "
    "components, and is a lower bound."
)


class Treatment(NamedTuple):
    """What is decided for all of a group's conditions together, so that they can be compared."""

    differenced: bool | None = None
    """None leaves it to the samples that are examined."""
    skew: float | None = None
    """The span to take out. None takes out one that is the whole arrow, and 0 takes out none."""

    @classmethod
    def of(cls, channels: Channels, rate: float, settings: MultichannelSettings) -> Self:
        return cls(skew=find_scan(channels, rate) if settings.skew == "auto" else 0.0)


def lags_at(rate: float, settings: MultichannelSettings) -> list[int]:
    """The lags in samples, rising and distinct. `rate` is in samples a second, or NaN."""
    lags = (samples_in(lag, np.array([rate]), "lag").item() for lag in settings.lags)
    return sorted({max(lag, 1) for lag in lags})


class Humming(NamedTuple):
    """Channels that may hold mains hum."""

    channels: Channels
    rate: float
    mains: float | None = None
    """In Hz, if the hum has been seen, and taken out of the channels that are tested first."""


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def examine(
    channels: Channels, lags: list[int], treatment: Treatment, humming: Humming | None
) -> System:
    """Test the channels at these lags, which must be in rising order.

    If they have an arrow, it must still be there after each way of setting hum aside.
    """
    system = _examine(channels, lags, treatment)
    if not (humming and system.p_value <= LEVEL):
        return system
    channels, rate, mains = humming

    def is_clear(some: Channels) -> bool:
        return _examine(some, lags, treatment).p_value <= _CLEAR_LEVEL

    for found in set_sines_aside(channels, rate, mains and mains / rate, is_clear):
        cleaned = _examine(found.channels, lags, treatment).note(
            f"A pure sine with a period of {1 / found.frequency:.3g} samples was set aside, as it "
            "may be mains hum. Give the rate to keep any other sine."
            if isnan(rate)
            else "Mains hum and its harmonics were set aside."
        )
        cleaned.without_sines = True
        if cleaned.p_value > LEVEL:
            return cleaned
        # Hum that changes in size is taken out better by the run's own filter.
        if not mains or cleaned.p_value > system.p_value:
            system = cleaned
    return system


def skew_of(channels: Channels, humming: Humming | None) -> float | None:
    """The span of a skew that is the channels' whole arrow, if there is one."""
    points = max(_EXCERPT_VALUES // channels.count, _LEAST_EXCERPT)
    # A long recording is spared the search if its middle alone has an arrow of its own.
    if channels.length > 2 * points:
        hum = humming and humming._replace(channels=humming.channels.middle(points))
        if examine(channels.middle(points), _SKEW_LAGS, Treatment(), hum).p_value <= _CLEAR_LEVEL:
            return None
    return examine(channels, _SKEW_LAGS, Treatment(), humming).skew


def _examine(channels: Channels, lags: list[int], treatment: Treatment) -> System:
    differenced, skew = treatment
    channels = without_skew(channels, skew) if skew else channels.cached()
    if channels.length < samples_needed(lags[0]):
        return _empty_system(channels, lags)[0]
    profile = profile_of(channels)
    if differenced := profile.wanders if differenced is None else differenced:
        channels = channels.steps()
        profile = profile_of(channels)
    system = _examine_as_given(channels, profile, lags)
    might_be_skew = skew is None and system.looks_skewed and system.p_value <= LEVEL
    if might_be_skew and (span := find_skew(channels, profile, lags[0])):
        aligned = _examine_as_given(without_skew(channels, span), profile, lags)
        if aligned.p_value > _CLEAR_LEVEL:
            system, skew = aligned, span
    system.differenced = differenced
    return system.note_skew(skew) if skew else system


def _empty_system(channels: Channels, lags: list[int]) -> tuple[System, int]:
    """A system with no results yet, and how many of the lags its samples are enough for."""
    system = System(lags, channels.count, channels.length)
    fitting = sum(samples_needed(lag) <= channels.length for lag in lags)
    for lag, notes in zip(lags[fitting:], system.notes[fitting:], strict=True):
        notes.append(f"This lag needs {samples_needed(lag):,} samples, not {channels.length:,}.")
    return system, fitting


def _examine_as_given(channels: Channels, profile: Profile, lags: list[int]) -> System:
    system, fitting = _empty_system(channels, lags)
    varying, system.left_out = np.flatnonzero(profile.varies), np.flatnonzero(~profile.varies)
    system.channels = len(varying)
    if len(varying) < 2:
        return system.note("Fewer than two channels vary.")
    if not fitting:
        return system

    evidence = []
    for some in _batches(np.arange(fitting), _SUMS_A_PASS, len(varying)):
        for where, moments in _moments_to_test(system, channels, profile, some):
            columns, found = moments.tests()
            system.record(where, columns)
            evidence.append(found)
    joined = PairEvidence(*map(np.concatenate, zip(*evidence, strict=True)))
    system.pairs = best_lags(joined, system.lags, varying)
    _explain(system, fitting)
    return system


def _moments_to_test(
    system: System, channels: Channels, profile: Profile, indexes: Integers
) -> Iterator[tuple[Integers, Moments]]:
    """Record the estimates, and yield the moments for the tests.

    The estimates need times that have every channel. If many lack one, the tests go pair by pair.
    """
    sums = lagged_sums(channels, profile, lags := system.lags[indexes])
    if sums.artefacts and indexes[0] == 0:
        system.note(f"Left out as artefacts: {count_of(sums.artefacts, 'sample')}.")
    is_patchy = sums.completeness < _LEAST_COMPLETENESS
    for where, moments in _moments_of(sums, profile, indexes):
        system.record(where, moments.estimates())
        system.note(_TRUNCATED, where[moments.is_truncated])
        if where[0] == 0:
            system.looks_skewed = looks_skewed(
                sums, lags, profile, moments.whitening, moments.whitened
            )
        if not is_patchy:
            yield where, moments
    del sums, moments
    for some in _batches(indexes, _SUMS_A_PASS, 2 * system.channels) if is_patchy else ():
        yield from _moments_of(
            lagged_sums(channels, profile, system.lags[some], by_pair=True), profile, some
        )


def _moments_of(
    sums: LaggedSums, profile: Profile, indexes: Integers
) -> Iterator[tuple[Integers, Moments]]:
    for some in _batches(np.arange(len(indexes)), _SUMS_AT_ONCE, sums.channels):
        yield indexes[some], Moments(sums.of_lags(slice(some[0], some[-1] + 1)), profile.slowness)


def _batches(indexes: Integers, budget: int, rows: int) -> Iterator[Integers]:
    """As many lags at a time as have `budget` sums between them."""
    step = max(budget // (BLOCKS * rows**2), 1)
    return (indexes[first : first + step] for first in range(0, len(indexes), step))


def _explain(system: System, fitting: int) -> None:
    columns, fits = system.columns, np.arange(len(system.lags)) < fitting
    untested = np.isnan(columns["p_multichannel"])
    system.note(
        "The channels have too few unbroken samples in common.", np.flatnonzero(fits & untested)
    )
    system.note(
        "Too few times have every channel for entropy production.",
        np.flatnonzero(~untested & np.isnan(columns["entropy_production"])),
    )
