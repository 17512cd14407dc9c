"""The learnt model's score of each window."""

from timearrow.analyses.base import Scores, Statistics
from timearrow.analyses.model.model import Model
from timearrow.analyses.screening import Screened


class ModelScores(Statistics):
    def __init__(self, model: Model) -> None:
        self._model = model

    def score(self, windows: Screened) -> Scores:
        return Scores(self._model.columns(windows.given))
