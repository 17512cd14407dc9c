"""From examples to a model: choose the settings, measure the accuracy, fit and calibrate."""

from collections.abc import Iterable

import numpy as np

from timearrow.analyses.model.examples import Examples
from timearrow.analyses.model.folds import Fold, WindowTimes
from timearrow.analyses.model.methods import Candidate, candidates_for, spread_evenly
from timearrow.analyses.model.model import Model
from timearrow.analyses.model.rates import distinct_rates
from timearrow.analyses.model.report import Accuracy, Report
from timearrow.analyses.model.solvers import fit_slope
from timearrow.analyses.model.train_settings import TrainSettings
from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError

MIN_EXAMPLES = 10
_MOST_RECORDING_FOLDS = 10
# The interval takes this many blocks of each recording's time as independent.
_BLOCKS = 20
_TUNING_FOLDS = 3
_MOST_TUNING_EXAMPLES = 2_000
_ROWS_AT_ONCE = 2_000


def learn(
    examples: Examples, timing: WindowTimes, rates: Iterable[float], settings: TrainSettings
) -> Model:
    if len(timing) < MIN_EXAMPLES:
        raise InputError(
            f"training needs {MIN_EXAMPLES} windows with the status ok, and has {len(timing)} of "
            f"{len(examples.kept):,}; give more inputs, or cut more windows with --window"
        )
    folds = list(timing.folds_by_time(settings.folds))
    if not _can_validate(folds):
        raise InputError(
            "the windows come from too few separate moments to hold any out. Cut more with "
            "--window or, if the series are unrelated to each other, give --split series"
        )
    trainer = _Trainer(examples, timing, candidates_for(settings))
    best = trainer.choose(np.arange(len(timing)))
    # The accuracy must not profit from the choice, so each fold makes its own. The calibration
    # needs scores on the final model's scale, so it takes the final choice throughout.
    scores, final_scores = np.empty((2, len(timing)))
    for fold in folds:
        choice = trainer.choose(fold.training)
        final_scores[fold.held_out] = final = trainer.score(best, fold)
        scores[fold.held_out] = final if choice == best else trainer.score(choice, fold)

    report = Report(
        windows=len(timing),
        skipped=len(examples.kept) - len(timing),
        shortest=examples.lengths.min(),
        recordings=len(np.unique(timing.recording)),
        folds=len(folds),
        accuracy=Accuracy.of(scores, timing.recording * _BLOCKS + timing.blocks(_BLOCKS)),
        accuracy_across=trainer.accuracy_across(),
    )
    known_rates = distinct_rates(rates)
    return Model(
        method=settings.method,
        transform=settings.transform,
        cleaning=settings.preparation(),
        mains=settings.mains if known_rates else "keep",  # Hum is found by its frequency.
        rates=known_rates,
        c=best.c,
        confidence=settings.confidence,
        slope=fit_slope(final_scores, timing.moment_count) if report.accuracy.beats_chance else 0.0,
        report=report,
        recipe=best.recipe,
        classifier=best.fit(examples.features[best.recipe]),
    )


class _Trainer:
    def __init__(
        self, examples: Examples, timing: WindowTimes, candidates: list[Candidate]
    ) -> None:
        self._features = examples.features
        self._timing = timing
        self._candidates = candidates

    def score(self, candidate: Candidate, fold: Fold) -> Floats:
        """The scores of the held-out windows, after training on the others."""
        features, mirror = self._features[candidate.recipe], candidate.recipe.mirror
        classifier = candidate.fit(features, fold.training)
        groups = np.array_split(fold.held_out, 1 + len(fold.held_out) // _ROWS_AT_ONCE)
        pieces = (features[rows] for rows in groups)
        return np.concatenate([classifier.decide(piece, mirror(piece)) for piece in pieces])

    def choose(self, rows: Integers) -> Candidate:
        """The candidate with the least calibrated log loss in a cross-validation on these rows."""
        if len(self._candidates) == 1:
            return self._candidates[0]
        rows = rows[spread_evenly(len(rows), _MOST_TUNING_EXAMPLES)]
        inner = self._timing.take(rows).folds_by_time(_TUNING_FOLDS)
        folds = [Fold(rows[training], rows[held_out]) for training, held_out in inner]
        if not _can_validate(folds):
            return self._candidates[len(self._candidates) // 2]

        def loss(candidate: Candidate) -> float:
            scores = np.concatenate([self.score(candidate, fold) for fold in folds])
            return float(np.logaddexp(0, -fit_slope(scores, len(scores)) * scores).mean())

        return min(self._candidates, key=loss)

    def accuracy_across(self) -> Accuracy | None:
        folds = list(self._timing.folds_by_recording(_MOST_RECORDING_FOLDS))
        if not _can_validate(folds):
            return None
        scores = np.empty(len(self._timing))
        for fold in folds:
            scores[fold.held_out] = self.score(self.choose(fold.training), fold)
        return Accuracy.of(scores, self._timing.recording)


def _can_validate(folds: Iterable[Fold]) -> bool:
    return all(len(fold.training) >= 2 for fold in folds)
