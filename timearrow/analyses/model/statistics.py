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


class _Found(NamedTuple):
    scores_and_log_odds: Floats
    """[window, 2], as is all that is called evidence here."""
    features: Features | None = None


class _ModelScores(Statistics):
    """Pools by taking means, so that many windows or series never make a faint bias certain."""

    def __init__(self, confidence: float) -> None:
        self._confidence = confidence
        self.series_sums = self.input_sums = {"evidence": (2,), "count": ()}

    def count(self, columns: Columns) -> Columns:
        calls = columns["direction_model"]
        return {f"{way}_model": calls == way for way in ("forward", "backward")}

    def add(self, sums: "Sums", windows: Screened, scores: Scores, blocks: BlockMap) -> None:
        # A window that has an orientation but no sign has failed in another analysis.
        counted = blocks.signs == windows.orientations
        owners = blocks.owners[counted]
        np.add.at(sums["evidence"], owners, quantised(scores.evidence.scores_and_log_odds[counted]))
        np.add.at(sums["count"], owners, 1)

    def pool_series(self, sums: "Sums") -> tuple[Columns, "Sums"]:
        evidence = self._series_evidence(sums)
        terms = {"evidence": quantised(np.nan_to_num(evidence)), "count": np.sign(sums["count"])}
        return self._columns(evidence), terms

    def pool_input(self, sums: "Sums") -> Columns:
        return self._columns(_means(sums))

    def _series_evidence(self, sums: "Sums") -> Floats:
        return _means(sums)

    def _columns(self, evidence: Floats) -> Columns:
        return model_columns(evidence[:, 0], evidence[:, 1], self._confidence)


class TrainedScores(_ModelScores):
    """Training calibrates single windows, so a series is as sure as its average window."""

    def __init__(self, model: "Model") -> None:
        super().__init__(model.confidence)
        self._model = model

    def score(self, windows: Screened) -> Scores:
        evidence = np.column_stack(self._model.scores_and_log_odds(windows.given))
        return Scores(self._columns(evidence), _Found(evidence))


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
        evidence = self._evidence_of(features) * windows.orientations[:, None]
        return Scores(self._columns(evidence), _Found(evidence, features))

    def add(self, sums: "Sums", windows: Screened, scores: Scores, blocks: BlockMap) -> None:
        super().add(sums, windows, scores, blocks)
        (values, spans), signs = scores.evidence.features, blocks.signs
        # A window that is its whole series has been read by the network already.
        shares = blocks.shares.mean(axis=1) * np.abs(signs) * (blocks.window_shares < 1)
        totals = sums["features"]
        add_features(values, spans, FIRST_ODD, signs, shares, blocks.owners, QUANTUM, totals)

    def pool_series(self, sums: "Sums") -> tuple[Columns, "Sums"]:
        columns, terms = super().pool_series(sums)
        return columns, terms | {"squares": quantised(terms["evidence"][:, 1] ** 2)}

    def pool_input(self, sums: "Sums") -> Columns:
        evidence = _means(sums)
        mean_squares = sums["squares"] / np.maximum(sums["count"], 1)
        evidence[:, 1] = input_log_odds(evidence[:, 1], mean_squares)
        return self._columns(evidence)

    def _series_evidence(self, sums: "Sums") -> Floats:
        evidence = _means(sums)
        if (several := sums["count"] > 1).any():
            totals = sums["features"][several]
            spans = totals[..., -1]
            means = totals[..., :-1] / np.maximum(spans, QUANTUM)[..., None]
            features = Features(means.astype(np.float32), spans.astype(np.float32))
            evidence[several] = self._evidence_of(features)
        return evidence

    def _evidence_of(self, features: Features) -> Floats:
        scores = self._network.score(features)
        return np.column_stack([scores, calibrated(scores, self._network.calibration)])


def _means(sums: "Sums") -> Floats:
    return sums["evidence"] / np.where(sums["count"] > 0, sums["count"], np.nan)[:, None]
