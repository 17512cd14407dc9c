"""The columns and the wording of the learnt model."""

from collections.abc import Iterator
from typing import Any

from timearrow.analyses.base import Analysis, Statistics, Tables
from timearrow.analyses.model import columns
from timearrow.analyses.model.rates import distinct_rates, is_among, rates_in_words
from timearrow.analyses.model.settings import ModelSettings
from timearrow.core.display import Rows
from timearrow.core.folder_names import SERIES
from timearrow.core.wording import first_and_more


class LearntModel(Analysis):
    name = "model"
    settings = ModelSettings
    window_columns = (columns.WindowModel,)

    def statistics(self, settings: ModelSettings) -> Statistics:
        from timearrow.analyses.model.statistics import ModelScores

        return ModelScores(settings.model)

    def applies(self, settings: ModelSettings) -> bool:
        return settings.model is not None

    def method(self, settings: ModelSettings) -> dict[str, Any]:
        # Recorded, since a folder's readers may not have its model's file.
        return super().method(settings) | {"rates": list(settings.model.rates)}

    def remarks(self, tables: Tables) -> Iterator[str]:
        if trained := tables.methods[self.name].get("rates"):
            yield from _other_rates(tables, trained)

    def window_rows(self, result: Any) -> Rows:
        if result.score_model is not None:
            odds = f"P(forward) {result.probability_model:.3f}"
            yield "Learnt model", f"{result.direction_model}, {odds}"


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
