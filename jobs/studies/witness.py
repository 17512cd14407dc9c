"""What limits `direction` on the thesis's grid: its witness function, or the fitted model?

pip install torch
python -m jobs.studies.witness [--count 1000]

A small network learns a witness from simulations. It sees only the forward and backward residuals
pooled, so it favours neither direction, and its score keeps the null distribution. The figures
leave out the assumption checks, which cost 0.1 points.
"""

from collections.abc import Iterator
from itertools import product

import click
import numpy as np
import pandas as pd
import torch
from scipy import stats

from jobs.studies.direction import GRID
from timearrow.analyses.direction.arma import Fits, filter_with, fit_arma
from timearrow.analyses.direction.settings import DirectionSettings
from timearrow.analyses.direction.witness import direction_scores
from timearrow.core.batch import Batch
from timearrow.simulate import simulate

SETTINGS = DirectionSettings()
EVEN_WIDTHS, ODD_WIDTHS = (0.07, 0.14, 0.25, 0.4, 0.65, 1, 1.6, 3), (0.3, 0.6, 1.1, 2)
PARITIES = torch.tensor([1.0] * len(EVEN_WIDTHS) + [-1.0] * len(ODD_WIDTHS))
STEPS, BATCH = 2000, 512
Summary = dict[str, torch.Tensor]


def standardised(windows: np.ndarray) -> Batch:
    """In the order given, so that row 0 of the residuals is forward."""
    offsets = np.arange(len(windows) + 1) * windows.shape[1]
    return Batch(stats.zscore(windows, axis=1).ravel(), offsets)


def bumps(u: np.ndarray) -> np.ndarray:
    """[window, bump, time]. The witness is a weighted sum of them."""
    even = [np.exp(-0.5 * (u / width) ** 2) for width in EVEN_WIDTHS]
    return np.stack(even + [u * np.exp(-0.5 * (u / width) ** 2) for width in ODD_WIDTHS], axis=1)


def summarise(fits: Fits) -> Summary:
    """Each bump's pooled mean, and the sum and covariance of its terms, as in `witness_scores`."""
    forward, backward = fits.residuals.values.reshape(2, len(fits.residuals), -1).astype("float32")
    n, u = forward.shape[1], np.hstack([forward, backward[:, ::-1]])
    values, square = bumps(u), u * u - 1
    means = values.mean(axis=2) - bumps(stats.norm.ppf(np.arange(0.5, 1e4)[None] / 1e4)).mean(2)
    square -= (square * u).mean(axis=1, keepdims=True) * u
    fixed = np.stack([u, square / square.std(axis=1, keepdims=True)], axis=1)
    values -= values @ fixed.mT @ fixed / (2 * n)
    terms = values[..., :n] - values[..., n:]
    sums, span = terms.sum(axis=2), int(0.6 * n ** (1 / 3)) + 2
    terms -= sums[..., None] / n
    lags = np.arange(1 - span, span)
    weights = 1 - np.abs(lags) / span
    covariance = sum(
        w * terms @ np.roll(terms, k, 2).mT for k, w in zip(lags, weights, strict=True)
    )
    found = {
        "means": means,
        "sums": sums,
        "covariance": covariance / (1 - weights.sum() / n),
        "length": np.full(len(u), n),
        "threshold": np.full(len(u), stats.t.isf(SETTINGS.alpha / 2, n / (weights**2).sum())),
    }
    return {name: torch.tensor(x[~fits.memoryless], dtype=torch.float) for name, x in found.items()}


def training_windows(count: int) -> Iterator[np.ndarray]:
    noises = [{"r": r} for r in np.geomspace(0.45, 2.2, 8)]
    noises += [{"noise": name} for name in ("student", "laplace", "uniform", "exponential")]
    cases = product(noises, ("arma", "random-ar"), (100, 200, 500))
    for seed, (noise, process, length) in enumerate(cases, start=1000):
        yield simulate(process, count=count, length=length, seed=seed, **noise)


class LearntWitness(torch.nn.Module):
    def __init__(self, examples: Summary) -> None:
        super().__init__()
        size, means = len(PARITIES), examples["means"]
        self.inputs = _whitening(means.T @ means / len(means) * (PARITIES.outer(PARITIES) > 0))
        self.outputs = _whitening(
            (examples["covariance"].mT / examples["length"][:, None, None]).mean(0)
        )
        self.linear = torch.nn.Linear(size, size, bias=False)
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(size + 1, 48), torch.nn.SiLU(), torch.nn.Linear(48, size)
        )

    def forward(self, summary: Summary) -> torch.Tensor:
        """Student's t. Negating the residuals changes nothing."""
        length, means = torch.log(summary["length"] / 250)[:, None], summary["means"]

        def weigh(x: torch.Tensor) -> torch.Tensor:
            return (self.linear(x) + self.layers(torch.hstack([x, length]))) @ self.outputs.T

        weights = weigh(means @ self.inputs) + PARITIES * weigh(PARITIES * means @ self.inputs)
        variance = torch.einsum("wi,wij,wj->w", weights, summary["covariance"], weights)
        return (weights * summary["sums"]).sum(1) / variance.clamp(1e-9).sqrt()


def _whitening(covariance: torch.Tensor) -> torch.Tensor:
    sizes, axes = torch.linalg.eigh(covariance)
    return axes / torch.sqrt(sizes + 1e-5 * sizes[-1])


def learn(count: int) -> LearntWitness:
    """Maximise a smooth version of the share of windows that are called forward."""
    torch.manual_seed(0)
    parts = [summarise(fit_arma(standardised(x), SETTINGS)[1]) for x in training_windows(count)]
    examples = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
    witness = LearntWitness(examples)
    optimiser = torch.optim.AdamW(witness.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=STEPS)
    for _ in range(STEPS):
        rows = torch.randint(len(examples["sums"]), (BATCH,))
        t = witness({name: values[rows] for name, values in examples.items()})
        gain = torch.sigmoid(2 * (t - examples["threshold"][rows])) + 0.05 * t.clamp(max=4)
        optimiser.zero_grad()
        (-gain.mean()).backward()
        optimiser.step()
        schedule.step()
    return witness


def power(windows: Batch, witness: LearntWitness) -> dict[str, float]:
    """The percentage called forward."""
    _, fitted = fit_arma(windows, SETTINGS)
    polynomials = np.zeros_like(fitted.polynomials)
    polynomials[:, :, :3] = [[1, -0.9, 0.3], [1, -0.29, 0.5]]
    true = filter_with(windows, np.full_like(fitted.orders, 2), polynomials)
    summary, least = summarise(fitted), stats.norm.isf(SETTINGS.alpha / 2)
    calls = {
        "as it is": direction_scores(fitted)[0] > least,
        "learnt witness": (witness(summary) > summary["threshold"]).numpy(),
        "true model": direction_scores(true)[0] > least,
    }
    return {name: 100 * called.sum() / len(windows) for name, called in calls.items()}


@click.command(help=__doc__)
@click.option("--count", default=1000, help="Series in each cell.")
def main(count: int) -> None:
    witness, rows = learn(count // 4), {}
    for seed, (n, r) in enumerate(GRID):
        windows = simulate("arma", count=count, length=n, r=r, seed=seed)
        rows[f"n={n} r={r}"] = power(standardised(windows), witness)
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    click.echo(table.round(1).to_string())


if __name__ == "__main__":
    main()
