"""The whole multichannel test, of one group of channels in one condition."""

from collections.abc import Iterator

import numpy as np

from timearrow.analyses.multichannel.channels import Channels, Profile, profile
from timearrow.analyses.multichannel.moments import Moments
from timearrow.analyses.multichannel.pairs import PairEvidence, best_lags
from timearrow.analyses.multichannel.result import System
from timearrow.analyses.multichannel.sums import LaggedSums, lagged_sums, samples_needed
from timearrow.analyses.multichannel.whitening import SAMPLES_A_COMPONENT
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.arrays import Columns, Integers
from timearrow.core.wording import count_of

# How many sums one pass over the samples may fill, and how many are then examined at a time.
_SUMS_A_PASS, _SUMS_AT_ONCE = 2**24, 2**17
# Below this share of values at complete times, each pair of channels is tested on its own times.
_LEAST_COMPLETENESS = 0.95


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def examine(channels: Channels, lags: list[int], differenced: bool | None = None) -> System:
    """`lags` must rise. Unless `differenced` is given, it is decided from these samples."""
    system = System(lags, channels.count, channels.length)
    fitting = sum(samples_needed(lag) <= channels.length for lag in lags)
    for lag, notes in zip(lags[fitting:], system.notes[fitting:], strict=True):
        notes.append(f"This lag needs {samples_needed(lag):,} samples, not {channels.length:,}.")
    if not fitting:
        return system

    channels = channels.cached()
    seen = profile(channels)
    system.differenced = seen.wanders if differenced is None else differenced
    if system.differenced:
        channels = channels.steps()
        seen = profile(channels)
    live, system.left_out = np.flatnonzero(seen.is_live), np.flatnonzero(~seen.is_live)
    system.channels = len(live)
    if len(live) < 2:
        return system.note("Fewer than two channels vary.")

    evidence = [
        found
        for some in _batches(np.arange(fitting), _SUMS_A_PASS, len(live))
        for found in _examine_lags(system, channels, seen, some)
    ]
    joined = PairEvidence(*map(np.concatenate, zip(*evidence, strict=True)))
    system.pairs = best_lags(joined, system.lags, live)
    _explain(system, fitting)
    return system


def _examine_lags(
    system: System, channels: Channels, seen: Profile, indexes: Integers
) -> Iterator[PairEvidence]:
    """Entropy production needs times that have every channel. The tests can do without."""

    def record(where: Integers, columns: Columns) -> None:
        for name, values in columns.items():
            system.columns[name][where] = values

    def test(where: Integers, moments: Moments) -> PairEvidence:
        columns, evidence = moments.tests()
        record(where, columns)
        return evidence

    sums = lagged_sums(channels, seen, system.lags[indexes])
    if sums.artefacts and indexes[0] == 0:
        system.note(f"Left out as artefacts: {count_of(sums.artefacts, 'sample')}.")
    is_patchy = sums.completeness < _LEAST_COMPLETENESS
    for where, moments in _moments_of(sums, seen, indexes):
        record(where, moments.estimates())
        if not is_patchy:
            yield test(where, moments)
    del sums, moments
    for some in _batches(indexes, _SUMS_A_PASS, 2 * system.channels) if is_patchy else ():
        by_pair = _moments_of(
            lagged_sums(channels, seen, system.lags[some], by_pair=True), seen, some
        )
        yield from (test(where, moments) for where, moments in by_pair)


def _moments_of(
    sums: LaggedSums, seen: Profile, indexes: Integers
) -> Iterator[tuple[Integers, Moments]]:
    for some in _batches(np.arange(len(indexes)), _SUMS_AT_ONCE, sums.channels):
        yield indexes[some], Moments(sums.of_lags(slice(some[0], some[-1] + 1)), seen.slowness)


def _batches(indexes: Integers, budget: int, rows: int) -> Iterator[Integers]:
    """As many lags at a time as have `budget` sums between them."""
    step = max(budget // (BLOCKS * rows**2), 1)
    return (indexes[first : first + step] for first in range(0, len(indexes), step))


def _explain(system: System, fitting: int) -> None:
    columns, fits = system.columns, np.arange(len(system.lags)) < fitting
    untested = np.isnan(columns["p_multichannel"])
    system.note("The channels have too few unbroken samples in common.", fits & untested)
    system.note(
        "Too few times have every channel for entropy production.",
        ~untested & np.isnan(columns["entropy_production"]),
    )
    most = columns["samples"] // SAMPLES_A_COMPONENT
    system.note(
        "With so few samples for each channel, entropy production covers only the leading "
        "components, and is a lower bound.",
        (most < system.channels) & (columns["components"] == most),
    )
