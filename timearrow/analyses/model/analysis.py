"""The columns and the wording of the learnt model.

Its sentences are remarks, never part of an input's verdict, since that rests on tests alone.
"""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from timearrow.analyses.base import Analysis, Statistics, Tables
from timearrow.analyses.model import columns
from timearrow.analyses.model.general import release
from timearrow.analyses.model.paragraph import methods_paragraph
from timearrow.analyses.model.rates import distinct_rates, is_among, rates_in_words
from timearrow.analyses.model.settings import ModelSettings
from timearrow.core.display import Rows
from timearrow.core.folder_names import SERIES, SOURCES, WINDOWS
from timearrow.core.wording import count_of, first_and_more, short_names
from timearrow.preprocess.settings import LEAST_RATE_FOR_HUM, PrepareSettings

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_INPUTS = 3
_WAYS = ("forward", "backward")


class LearntModel(Analysis):
    name = "model"
    version = 2
    settings = ModelSettings
    window_columns = (columns.WindowModel,)
    count_columns = (columns.ModelCounts,)
    pooled_columns = (columns.PooledModel,)

    def statistics(self, settings: ModelSettings) -> Statistics:
        from timearrow.analyses.model.statistics import GeneralScores, TrainedScores

        return TrainedScores(settings.trained_model) if settings.trained_model else GeneralScores()

    def applies(self, settings: ModelSettings) -> bool:
        return settings.uses_model

    def method(self, settings: ModelSettings) -> dict[str, Any]:
        # All that a report says of the model, since a folder's readers may not have its file.
        method = super().method(settings) | {"built_in": not settings.trained_model}
        if model := settings.trained_model:
            windows, inputs = model.report.windows, model.report.recordings
            return method | {
                "name": model.method,
                "trained_on": f"{count_of(windows, 'window')} of {count_of(inputs, 'input')}",
                "confidence": model.confidence,
                "rates": list(model.rates),
                "mains": {"training": model.mains, "run": getattr(settings, "mains", model.mains)},
            }
        return method | {
            "name": release.NAME,
            "trained_on": release.TRAINED_ON,
            "confidence": release.CONFIDENCE,
            "uncalibrated_for": _unfamiliar_options(settings),
        }

    def count_series(self, series: "pa.Table") -> Mapping[str, int]:
        calls = series["direction_model"].to_pylist()
        return {f"{way}_series_model": calls.count(way) for way in _WAYS}

    def describe_method(self, tables: Tables) -> Iterator[str]:
        return methods_paragraph(tables)

    def remarks(self, tables: Tables) -> Iterator[str]:
        method = tables.methods[self.name]
        subject = "The trained model"
        if method.get("built_in"):
            subject = "The general model, which is learnt from public data and is not a test,"
        if "built_in" not in method:  # A folder of format 1 pools none of the model's scores.
            yield from _window_calls(tables)
        elif verdict := _on_inputs(tables):
            yield f"{subject} {verdict}."
            yield from _calls(tables.counts)
        if options := method.get("uncalibrated_for"):
            yield (
                f"Caution: its probabilities were not calibrated on series prepared with "
                f"--{' and --'.join(options)}, and may be too sure."
            )
        if trained := method.get("rates"):
            yield from _other_rates(tables, trained)
        if mains := method.get("mains"):
            yield from _on_hum(tables, **mains)

    def window_rows(self, result: Any) -> Rows:
        if result.score_model is not None:
            odds = f"P(forward) {result.probability_model:.3f}"
            yield "Learnt model", f"{result.direction_model}, {odds}"


def _unfamiliar_options(settings: ModelSettings) -> list[str]:
    """Those that make series unlike the ones that the general model was calibrated on."""
    if not isinstance(settings, PrepareSettings):
        return []
    options: list[str] = [name for name in ("band", "envelope") if name in settings.preparation()]
    if "diff" in settings.transform:
        options.append(f"transform {settings.transform}")
    return options
