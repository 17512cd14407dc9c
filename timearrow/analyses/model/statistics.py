"""The model's score of each window, and of series and inputs."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from timearrow.analyses.base import Scores, Statistics
from timearrow.analyses.model.calls import model_columns
from timearrow.analyses.model.general.features import FIRST_ODD, WIDTH, Features, describe
from timearrow.analyses.model.general.network import built_in, calibrated, input_log_odds
from timearrow.analyses.model.general.release import CONFIDENCE
from timearrow.analyses.screening import Screened
from timearrow.analyses.time_blocks import QUANTUM, BlockMap, quantised
from timearrow.core.arrays import Columns, Floats
from timearrow.kernels.model.features import SCALES
from timearrow.kernels.network.forward import add_features

if TYPE_CHECKING:
    from timearrow.analyses.base import Sums
    from timearrow.analyses.model.model import Model


class _Evidence(NamedTuple):
    verdicts: Floats
    """[window, 2]: the score and the log-odds."""
    features: Features | None = None


class _ModelScores(Statistics):
    """Pools by taking means, so that many windows or series never make a faint bias certain."""

    def __init__(self, confidence: float) -> None:
        self._confidence = confidence
        self.series_sums = self.input_sums = {"verdicts": (2,), "count": ()}

    def count(self, columns: Columns) -> Columns:
        calls = columns["direction_model"]
        return {f"{way}_model": calls == way for way in ("forward", "backward")}

    def add(self, sums: "Sums", windows: Screened, scores: Scores, blocks: BlockMap) -> None:
        # A window that has an orientation but no sign has failed in another analysis.
        counted = blocks.signs == windows.orientations
        owners = blocks.owners[counted]
        np.add.at(sums["verdicts"], owners, quantised(scores.evidence.verdicts[counted]))
        np.add.at(sums["count"], owners, 1)

    def pool_series(self, sums: "Sums") -> tuple[Columns, "Sums"]:
        verdicts = self._series_verdicts(sums)
        terms = {"verdicts": quantised(np.nan_to_num(verdicts)), "count": np.sign(sums["count"])}
        return self._columns(verdicts), terms

    def pool_input(self, sums: "Sums") -> Columns:
        return self._columns(_means(sums))

    def _series_verdicts(self, sums: "Sums") -> Floats:
        return _means(sums)

    def _columns(self, verdicts: Floats) -> Columns:
        return model_columns(verdicts[:, 0], verdicts[:, 1], self._confidence)


class TrainedScores(_ModelScores):
    """Training calibrates single windows, so a series is as sure as its average window."""

    def __init__(self, model: "Model") -> None:
        super().__init__(model.confidence)
        self._model = model

    def score(self, windows: Screened) -> Scores:
        verdicts = np.column_stack(self._model.verdicts(windows.given))
        return Scores(self._columns(verdicts), _Evidence(verdicts))


class GeneralScores(_ModelScores):
    """The network reads a series as it does a window, from the mean of its windows' features.

    Those that reversal negates tend to 0 for a reversible process, and the score with them.
    """

    kernels = ("model", "network")

    def __init__(self) -> None:
        super().__init__(CONFIDENCE)
        self.series_sums = {**self.series_sums, "features": (SCALES, WIDTH + 1)}
        self.input_sums = {**self.input_sums, "squares": ()}
        self._network = built_in()

    def score(self, windows: Screened) -> Scores:
        features = describe(windows.canonical)
        verdicts = self._verdicts(features) * windows.orientations[:, None]
        return Scores(self._columns(verdicts), _Evidence(verdicts, features))

    def add(self, sums: "Sums", windows: Screened, scores: Scores, blocks: BlockMap) -> None:
        super().add(sums, windows, scores, blocks)
        (values, spans), signs = scores.evidence.features, blocks.signs
        shares = blocks.shares.mean(axis=1) * np.abs(signs)
        totals = sums["features"]
        add_features(values, spans, FIRST_ODD, signs, shares, blocks.owners, QUANTUM, totals)

    def pool_series(self, sums: "Sums") -> tuple[Columns, "Sums"]:
        columns, terms = super().pool_series(sums)
        return columns, terms | {"squares": quantised(terms["verdicts"][:, 1] ** 2)}

    def pool_input(self, sums: "Sums") -> Columns:
        verdicts = _means(sums)
        mean_squares = sums["squares"] / np.maximum(sums["count"], 1)
        verdicts[:, 1] = input_log_odds(verdicts[:, 1], mean_squares)
        return self._columns(verdicts)

    def _series_verdicts(self, sums: "Sums") -> Floats:
        verdicts = _means(sums)
        if (several := sums["count"] > 1).any():
            totals = sums["features"][several]
            spans = totals[..., -1]
            means = totals[..., :-1] / np.maximum(spans, QUANTUM)[..., None]
            features = Features(means.astype(np.float32), spans.astype(np.float32))
            verdicts[several] = self._verdicts(features)
        return verdicts

    def _verdicts(self, features: Features) -> Floats:
        scores = self._network.score(features)
        return np.column_stack([scores, calibrated(scores, self._network.calibration)])


def _means(sums: "Sums") -> Floats:
    return sums["verdicts"] / np.where(sums["count"] > 0, sums["count"], np.nan)[:, None]
