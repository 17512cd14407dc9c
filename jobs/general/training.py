"""Fits the network's members to the examples, and puts their weights in the package's form."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from torch.optim.lr_scheduler import OneCycleLR

from jobs.general.examples import Examples
from jobs.general.network import Member
from timearrow.analyses.model.general.features import FIRST_ODD, GROUP_EDGES, WIDTH
from timearrow.analyses.model.general.network import Network
from timearrow.kernels.network.forward import MOST_SPAN, USUAL_SPAN

SHARES = {"real": 0.5, "arma": 0.09, "physical": 0.16, "nonlinear": 0.12, "reversible": 0.13}
"""Of each batch, by kind of example."""

_BATCH, _RATE, _DECAY = 256, 6e-3, 0.7
# A reversible example costs more than its log loss once its score passes this.
_NULL_MARGIN, _NULL_PENALTY = 1.5, 0.1
# Calibration on real data shrinks all scores, so where the arrow is certain they must be larger.
_CERTAIN, _SHRINKAGE = ("arma", "nonlinear"), 0.6
_ROWS_AT_ONCE = 4000


class Trainer:
    """Holds the examples' features as the first layer takes them."""

    def __init__(self, examples: Examples, members: int, steps: int) -> None:
        self._examples, self._members, self._steps = examples, members, steps
        spans = examples.spans / (1 + examples.spans / MOST_SPAN) / USUAL_SPAN
        self._log_spans = torch.from_numpy(np.log(spans))

        def as_z_scores(rows: slice) -> np.ndarray:
            values = examples.values[rows].astype(np.float32)
            values[:, FIRST_ODD:] *= np.sqrt(spans[rows, None])
            return values

        sample = as_z_scores(slice(None, None, len(spans) // 30_000 + 1))
        centres = np.median(sample, axis=0) * (np.arange(WIDTH) < GROUP_EDGES[1])
        gains = 1 / (1.1 * np.abs(sample - centres).mean(axis=0) + 1e-6)
        self._standard = np.array([centres, gains], np.float32)
        self._inputs = torch.empty(examples.values.shape, dtype=torch.float16)
        for start in range(0, len(spans), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            z = (as_z_scores(rows) - centres) * gains
            self._inputs[rows] = torch.from_numpy(z / np.sqrt(1 + np.abs(z) / 2))

    def fit(self, left_out: set[int], seed: int) -> Network:
        """An uncalibrated network that has seen nothing of these folds."""
        members = [self.fit_member(left_out, [seed, k]) for k in range(self._members)]
        weights = [member.weights() for member in members]
        stacked = {name: np.stack([each[name] for each in weights]) for name in weights[0]}
        stacked["last"] /= len(members)
        # Rounded as they will be stored, so that the tests are of what is shipped.
        stacked = {name: w.astype(np.float16).astype(np.float32) for name, w in stacked.items()}
        return Network(standard=self._standard, calibration=np.eye(2, dtype=np.float32), **stacked)

    def _chances(self, left_out: set[int]) -> np.ndarray:
        """Of being drawn. A producer counts as the square root of its number of data sets."""
        labels = self._examples.labels
        # Long examples hold the clear cases, so within a producer or family they are favoured.
        lengths = np.sqrt(labels["length"] * labels["windows"])
        groups = lengths.groupby(labels["group"])
        sizes = groups.transform("size").where(labels["kind"] == "real", 1)
        weights = lengths / groups.transform("mean") / sizes**0.5 * ~labels["fold"].isin(left_out)
        weights *= labels["kind"].map(SHARES) / weights.groupby(labels["kind"]).transform("sum")
        return (weights / weights.sum()).to_numpy()

    def inputs_of(self, examples: np.ndarray) -> tuple[torch.Tensor, ...]:
        """The arguments of a `Member`."""
        rows, scales = map(torch.from_numpy, self._examples.rows_of(examples))
        return self._inputs.index_select(0, rows).float(), self._log_spans[rows], scales

    def fit_member(self, left_out: set[int], seed: list[int]) -> Member:
        random, chances = np.random.default_rng(seed), self._chances(left_out)
        torch.manual_seed(random.integers(2**32))
        member = Member()
        optimisers = member.optimisers(_DECAY)
        schedules = [
            OneCycleLR(each, _RATE, self._steps, pct_start=0.1, cycle_momentum=False)
            for each in optimisers
        ]
        kinds = self._examples.labels["kind"]
        is_null = torch.tensor((kinds == "reversible").to_numpy())
        factors = torch.tensor(np.where(kinds.isin(_CERTAIN), _SHRINKAGE, 1), dtype=torch.float32)
        for batch in random.choice(len(chances), (self._steps, _BATCH), p=chances):
            scores = member(*self.inputs_of(batch)) * factors[batch]
            forward = functional.softplus(-scores)
            excess = (scores.abs() - _NULL_MARGIN).relu()
            either = forward + scores / 2 + _NULL_PENALTY * excess**2
            member.zero_grad()
            torch.where(is_null[batch], either, forward).mean().backward()
            for each in (*optimisers, *schedules):
                each.step()
        return member


def save(network: Network, path: Path) -> None:
    """In half precision wherever that loses nothing."""
    arrays = {field.name: getattr(network, field.name) for field in fields(network)}
    for name, values in arrays.items():
        if np.array_equal(values, halves := values.clip(-6e4, 6e4).astype(np.float16)):
            arrays[name] = halves
    np.savez_compressed(path, **arrays)
