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
            yield " ".join([f"{subject} {verdict}.", *_calls(tables)])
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
    """The options that make series unlike those that the general model was calibrated on."""
    if not isinstance(settings, PrepareSettings):
        return []
    options: list[str] = [name for name in ("band", "envelope") if name in settings.preparation()]
    if "diff" in settings.transform:
        options.append(f"transform {settings.transform}")
    return options


def _window_calls(tables: Tables) -> Iterator[str]:
    calls = tables.read(WINDOWS, ["direction_model"])["direction_model"].value_counts().to_pylist()
    counts = {call["values"]: call["counts"] for call in calls}
    forward, backward = (counts.get(way, 0) for way in _WAYS)
    yield f"The model calls {count_of(forward, 'window')} forward and {backward:,} backward."


def _on_inputs(tables: Tables) -> str | None:
    rows = tables.read(SOURCES, ["source", "probability_model", "direction_model"]).to_pylist()
    judged = [row for row in rows if row["direction_model"]]
    if len(judged) > _MOST_INPUTS:
        forward, backward = (sum(row["direction_model"] == way for row in judged) for way in _WAYS)
        return f"calls {forward:,} of {len(judged):,} inputs forward and {backward:,} backward"
    names = short_names([row["source"] for row in rows])
    return " and ".join(_on_input(names[row["source"]], row) for row in judged) or None


def _on_input(name: str, row: Mapping[str, Any]) -> str:
    probability, call = row["probability_model"], row["direction_model"]
    # Rounded down, so that an undecided 89.6% does not read as 90%, nor anything as certain.
    percent = min(int(100 * max(probability, 1 - probability)), 99)
    if call == "undecided":
        way = "backward" if probability < 0.5 < percent / 100 else "forward"
        return f"leaves {name} undecided ({percent}% for {way})"
    return f"calls {name} {call} (probability {percent}%)"


def _calls(tables: Tables) -> Iterator[str]:
    counts, clauses = tables.counts, []
    if counts["series"] > counts["sources"]:
        forward, backward = (counts[f"{way}_series_model"] for way in _WAYS)
        judged = len(tables.read(SERIES, ["direction_model"]).drop_null())
        clauses.append(f"{forward:,} of {judged:,} series forward and {backward:,} backward")
    if counts["scored"] > counts["series"]:
        forward, backward = (counts[f"{way}_model"] for way in _WAYS)
        windows = count_of(counts["scored"], "window")
        clauses.append(f"{forward:,} of {windows} forward and {backward:,} backward")
    if clauses:
        yield f"It calls {', and '.join(clauses)}."


def _on_hum(tables: Tables, training: str, run: str) -> Iterator[str]:
    rates = tables.read(SERIES, ["rate"])["rate"].drop_null().unique().to_pylist()
    if not any(rate >= LEAST_RATE_FOR_HUM for rate in rates):
        return
    if training == run == "keep":
        yield (
            "Mains hum was left in, as it was in the model's training. It can make a series look "
            "irreversible; --mains auto takes it out."
        )
    elif "keep" in (training, run):
        yield (
            f"Caution: the model was trained with --mains {training}, but this run has --mains "
            f"{run}, so its probabilities may be wrong where there is hum."
        )


def _other_rates(tables: Tables, trained: list[float]) -> Iterator[str]:
    series = tables.read(SERIES, ["source", "rate", "scored"]).to_pandas()
    series = series[series["scored"] > 0].dropna()
    others = [rate for rate in series["rate"].unique() if not is_among(rate, trained)]
    if others:
        sources = series["source"][series["rate"].isin(others)].unique().tolist()
        yield (
            f"Caution: the model was trained at {rates_in_words(trained)}, but has scored series "
            f"at {rates_in_words(distinct_rates(others))} in {first_and_more(sources)}; "
            "do not trust its columns for those."
        )
