"""The features of all that the general model is trained and tested on."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd

from jobs.general.corpus import read_index, read_series, varied
from jobs.general.linear import Random, arma, log_uniform
from jobs.general.nonlinear import FAMILIES
from jobs.general.physical import physical
from jobs.general.reversible import reversible
from timearrow.analyses.model.general.features import WIDTH, Features, describe
from timearrow.analyses.screening import screen
from timearrow.core.batch import Batch
from timearrow.kernels.model.features import SCALES
from timearrow.kernels.screening.canonical import OK
from timearrow.simulate import LINEAR, NONLINEAR, REVERSIBLE, simulate

WINDOW = 250
"""Points in each window of the tests that cut series."""

Case = tuple[dict, np.ndarray, int]
"""Labels, a series that runs forward, and the length of the windows that it is cut into."""

_SERIES_TESTED, _WINDOWS_TESTED = 8, 3
_SIMULATED_LENGTHS = (30, 100, 500, 5000)
_NO_FOLD = -1


@dataclass(frozen=True)
class Examples:
    """Each has a row of `labels`, and one of `values` and `spans` for each of its time scales."""

    labels: pd.DataFrame
    values: np.ndarray
    spans: np.ndarray

    @classmethod
    def of(cls, cases: Iterable[Case]) -> "Examples":
        labels, values, spans = [], [], []
        for label, x, window in cases:
            count = len(x) // window
            batch = Batch(np.array(x[: count * window]), np.arange(count + 1) * window)
            canonical, statuses, signs = screen(batch)
            if not (usable := (statuses == OK) & (signs != 0)).any():
                continue
            features = describe(canonical.select(usable)).oriented(signs[usable])
            scales = np.count_nonzero(features.spans[0])
            labels.append(label | {"length": window, "windows": usable.sum(), "scales": scales})
            values.append(features.values[:, :scales].mean(axis=0).astype(np.float16))
            spans.append(features.spans[:, :scales].sum(axis=0))
        return cls(pd.DataFrame(labels), np.concatenate(values), np.concatenate(spans))

    def rows_of(self, examples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of these examples, and the scale of each row."""
        counts = self._first_rows[examples + 1] - self._first_rows[examples]
        scales = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        return np.repeat(self._first_rows[examples], counts) + scales, scales

    def features(self, examples: np.ndarray) -> Features:
        rows, scales = self.rows_of(examples)
        places = np.cumsum(scales == 0) - 1, scales
        values = np.zeros((len(examples), SCALES, WIDTH), np.float32)
        spans = np.zeros(values.shape[:2], np.float32)
        values[places], spans[places] = self.values[rows], self.spans[rows]
        return Features(values, spans)

    @cached_property
    def _first_rows(self) -> np.ndarray:
        return np.append(0, self.labels["scales"].cumsum())


def real_training(corpus: Path, each: int, seed: int) -> Iterator[Case]:
    for row in read_index(corpus).itertuples():
        random, series = _random(seed, row.dataset), read_series(corpus, row.dataset)
        label = {"kind": "real", "group": row.producer, "field": row.field, "fold": row.fold}
        for number in random.integers(len(series), size=each):
            yield _maybe_cut(label, varied(series[number], random), random)


def simulated_training(count: int, seed: int) -> Iterator[Case]:
    """`count` each of ARMA, physical and nonlinear processes, and twice as many reversible."""
    return chain(
        _drawn("arma", arma, count, seed),
        _drawn("physical", physical, count, seed),
        _drawn("reversible", reversible, 2 * count, seed),
        *(islice(_nonlinear(name, seed), max(count // len(FAMILIES), 1)) for name in FAMILIES),
    )


def real_tests(corpus: Path, seed: int) -> Iterator[Case]:
    """Up to eight series of each data set: whole, cut into windows, and single windows of them."""
    for row in read_index(corpus).itertuples():
        random, series = _random(seed, "test " + row.dataset), read_series(corpus, row.dataset)
        label = {"group": row.dataset, "field": row.field, "fold": row.fold}
        for number in random.permutation(len(series))[:_SERIES_TESTED]:
            x = series[number]
            yield label | {"kind": "whole series"}, x, len(x)
            yield label | {"kind": "differences"}, np.diff(x), len(x) - 1
            yield label | {"kind": "cut series"}, x, min(WINDOW, len(x))
            for kind, length in (("windows", min(WINDOW, len(x))), ("short windows", 50)):
                for start in length * random.permutation(len(x) // length)[:_WINDOWS_TESTED]:
                    yield label | {"kind": kind}, x[start : start + length], length


def simulated_tests(count: int, seed: int) -> Iterator[Case]:
    """The package's own processes. A nonlinear one belongs to the fold that lacks its family."""
    folds = {name: fold for _, fold, members in FAMILIES.values() for name in members}
    variants = [("reversible", name, name, {}) for name in REVERSIBLE]
    variants += [("reversible", name, f"gaussian {name}", {"r": 1}) for name in LINEAR]
    variants += [("arma", "arma", f"arma, r = {r}", {"r": r}) for r in (0.5, 0.75, 1.25, 2)]
    for noise in ("uniform", "laplace", "exponential", "cauchy"):
        variants += [("arma", p, f"{p}, {noise}", {"noise": noise}) for p in ("ar1", "random-ar")]
    for name in NONLINEAR:
        variants.append(("nonlinear", name, name, {}))
        variants.append(("nonlinear", name, f"{name}, noisy", {"observation_noise": 0.2}))
    for kind, process, group, options in variants:
        label = {"kind": kind, "group": group, "fold": folds.get(process, _NO_FOLD)}
        for length in _SIMULATED_LENGTHS if kind == "reversible" else _SIMULATED_LENGTHS[1:3]:
            many = count if length <= 500 else count // 4
            for x in simulate(process, count=many, length=length, seed=seed + length, **options):
                yield label, x, length


def _random(seed: int, name: str) -> Random:
    return np.random.default_rng([seed, crc32(name.encode())])


def _length(random: Random, longest: int) -> int:
    return round(log_uniform(random, 30, longest if random.random() < 0.25 else 1500))


def _maybe_cut(label: dict, x: np.ndarray, random: Random) -> Case:
    if len(x) >= 200 and random.random() < (0.5 if len(x) > 2000 else 0.25):
        return label, x, round(log_uniform(random, 50, min(len(x) // 2, 1000)))
    return label, x, len(x)


def _drawn(kind: str, process: Callable, count: int, seed: int) -> Iterator[Case]:
    random, label = _random(seed, kind), {"kind": kind, "group": kind, "fold": _NO_FOLD}
    for _ in range(count):
        yield _maybe_cut(label, process(random, _length(random, 30_000)), random)


def _nonlinear(name: str, seed: int) -> Iterator[Case]:
    """Endless pieces of a family's paths, some sampled more coarsely and most in noise."""
    (family, fold, _), random = FAMILIES[name], _random(seed, name)
    paths = [x for x in family(random, 360, 4000) if _is_lively(x)]
    while True:
        x = paths[random.integers(len(paths))][:: 1 + (random.random() < 0.2)]
        length = min(_length(random, len(x)), len(x))
        x = x[random.integers(len(x) - length + 1) :][:length]
        if random.random() < 0.65:
            x = x + x.std() * log_uniform(random, 0.01, 0.5) * random.normal(size=length)
        yield _maybe_cut({"kind": "nonlinear", "group": name, "fold": fold}, x, random)


def _is_lively(x: np.ndarray) -> bool:
    """Whether the path has neither escaped nor settled into a short cycle."""
    return bool(np.abs(x).max() < 1e6) and len(np.unique(x[-200:].round(4))) > 100
