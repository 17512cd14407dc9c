"""Thesis figures 5.5 to 5.8: the SVMs on real series, over many random splits.

The splits share one set of features, so they use the steps of `train` rather than call it.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jobs.papers.experiment import Experiment, Setup, panels
from jobs.papers.real_data import raw_windows
from timearrow.analyses.model.examples import Examples
from timearrow.analyses.model.methods import Candidate, candidates_for
from timearrow.analyses.model.train_settings import LearnSettings
from timearrow.analyses.model.windows import as_batch

METHODS = ("svm-naive", "svm-rkhs", "svm-rkhs-pca", "multiscale")
# The thesis takes the first 5,000 samples of each channel.
EEG_POINTS = 5_000


def _candidate(method: str, **options: object) -> Candidate:
    (candidate,) = candidates_for(LearnSettings.parse({"method": method, **options}))
    return candidate


def _split_at_random(
    setup: Setup, sets: dict[str, list], test_share: float, splits: int
) -> Iterator[dict[str, object]]:
    """Train on some series of the first set, and test on the other series of every set."""
    for method in METHODS:
        candidate, generator = _candidate(method), np.random.default_rng(setup.seed)
        recipe = candidate.recipe
        examples = [Examples.of(as_batch(series), [recipe]) for series in sets.values()]
        in_all = np.all([each.kept for each in examples], axis=0)
        features = [each.features[recipe][in_all[each.kept]] for each in examples]
        count = in_all.sum()
        for split in range(setup.repeats(splits)):
            test, training = np.split(generator.permutation(count), [int(count * test_share) + 1])
            classifier = candidate.fit(features[0][training])
            trials = {"training": features[0][training]}
            trials |= {name: rows[test] for name, rows in zip(sets, features, strict=True)}
            for name, rows in trials.items():
                error = 50 * (1 - np.sign(classifier.decide(rows, recipe.mirror(rows))).mean())
                yield {"method": method, "split": split, "on": name, "error": error}


def _eeg_pieces(setup: Setup) -> pd.DataFrame:
    """A row for each channel, and a column for each of its first two pieces."""
    windows = raw_windows(setup.eeg, window=500).query(f"start < {2 * EEG_POINTS}")
    pieces = windows.groupby(["source", "series", windows["start"] // EEG_POINTS])["values"]
    return pieces.apply(lambda values: np.concatenate(list(values))).unstack().dropna()


def measure_eeg(setup: Setup) -> pd.DataFrame:
    # Channels recorded together are alike, so the thesis's test set is no stranger to the model.
    names = ("other channels", "other channels, later")
    sets = {name: list(p) for name, (_, p) in zip(names, _eeg_pieces(setup).items(), strict=False)}
    return pd.DataFrame(_split_at_random(setup, sets, 15 / 118, 300))


def measure_collection(setup: Setup) -> pd.DataFrame:
    sets = {"other series": list(raw_windows(setup.collection)["values"])}
    return pd.DataFrame(_split_at_random(setup, sets, 0.1, 500))


def draw_errors(table: pd.DataFrame, figure: Figure) -> None:
    for axes, rows in panels(figure, table.query("on != 'training'"), "method"):
        tests = rows.groupby("on")["error"].apply(list)
        axes.hist(list(tests), np.linspace(0, 100, 11), label=list(tests.index))
        axes.set(xlabel="test error, %", ylabel="splits")
    axes.legend(title="tested on")


def summarise_errors(table: pd.DataFrame) -> pd.DataFrame:
    return table.pivot_table("error", "method", "on", ["mean", "std"])


def measure_components(setup: Setup) -> pd.DataFrame:
    candidate = _candidate("svm-rkhs-pca", components=2)
    recipe = candidate.recipe
    forward = Examples.of(as_batch(list(_eeg_pieces(setup)[0])), [recipe]).features[recipe]
    axes = np.array(candidate.fit(forward).axes)
    table = pd.DataFrame(
        np.vstack([forward, recipe.mirror(forward)]) @ axes.T, None, ["pc1", "pc2"]
    )
    return (table - table.mean()).assign(order=np.repeat(["forward", "backward"], len(forward)))


def draw_components(table: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    for (order, rows), marker in zip(table.groupby("order"), "x+", strict=True):
        axes.scatter(rows["pc1"], rows["pc2"], label=order, marker=marker)
    axes.set(xlabel="first component", ylabel="second component", title="EEG channels in the RKHS")
    axes.legend()


def summarise_components(table: pd.DataFrame) -> pd.DataFrame:
    above = (table.query("order == 'forward'")[["pc1", "pc2"]] > 0).mean()
    below = (table.query("order == 'backward'")[["pc1", "pc2"]] <= 0).mean()
    return (50 + 50 * (above + below - 1).abs()).to_frame("separated by its sign, %")


SVM_EEG = Experiment(measure_eeg, draw_errors, summarise_errors, "eeg")
SVM_COMPONENTS = Experiment(measure_components, draw_components, summarise_components, "eeg")
SVM_COLLECTION = Experiment(measure_collection, draw_errors, summarise_errors, "collection")
