"""The answer in plain words, which the summary, the report and a printed `Results` open with."""

from collections import defaultdict
from collections.abc import Iterator
from posixpath import basename
from typing import Any

from timearrow.columns.totals import LEVEL
from timearrow.folder_names import SERIES, SOURCES
from timearrow.learn.rates import distinct_rates, is_among, rates_in_words
from timearrow.settings.job import MODEL_RATES
from timearrow.store.results import Results

_MOST_INPUTS = 8
_COLUMNS = ["source", "p_irreversible", "q_irreversible", "direction", "reason", "score"]
_WITHHELD = {
    "nonlinear": "it is too nonlinear for the method",
    "near_symmetric": "it is too close to a random walk or to white noise",
    "filtered": "a steep filter has shaped it",
    "coarse": "its values are too coarsely rounded",
}
_CAUTIONS = {
    "trending": "have a trend, which alone can look irreversible; try --transform diff",
    "band_limited": "look low-pass filtered; a filter can create an arrow or hide one",
    "mains_hum": "show mains hum, whose harmonics alone can look irreversible",
}
# A caution is given when it concerns at least this share of the scored windows.
_CAUTION_SHARE = 0.2


def answer(results: Results) -> Iterator[str]:
    counts = results.counts
    if not (scored := counts["scored"]):
        return
    sources = results.read(SOURCES, _COLUMNS).to_pylist()
    yield from _inputs([row for row in sources if row["p_irreversible"] is not None])
    if counts["tested_series"] > 1:
        yield (
            f"{counts['irreversible_series']:,} of {counts['tested_series']:,} series are "
            f"irreversible at a false discovery rate of {LEVEL:.0%}; {counts['forward_series']:,} "
            f"run forward and {counts['backward_series']:,} backward."
        )
    if scored > 1:
        yield (
            f"{counts['irreversible'] / scored:.0%} of the windows are irreversible on their own, "
            f"where chance would give up to {LEVEL:.0%}."
        )
    for flag, caution in _CAUTIONS.items():
        if counts[flag] >= _CAUTION_SHARE * scored:
            yield f"Caution: {counts[flag] / scored:.0%} of the windows {caution}."
    if trained := results.settings.get(MODEL_RATES):
        yield from _other_rates(results, trained)
    yield ""


def notes_on_reading(results: Results) -> dict[str, list[str]]:
    """Each note, and the inputs that have it."""
    sources = defaultdict(list)
    for row in results.read(SOURCES, ["source", "notes"]).to_pylist():
        for note in (row["notes"] or "").splitlines():
            sources[note].append(row["source"])
    return dict(sources)


def first_and_more(sources: list[str]) -> str:
    return basename(sources[0]) + (f" and {len(sources) - 1:,} more" if sources[1:] else "")


def _other_rates(results: Results, trained: list[float]) -> Iterator[str]:
    series = results.read(SERIES, ["source", "rate", "scored"]).to_pandas()
    series = series[series["scored"] > 0].dropna()
    others = [rate for rate in series["rate"].unique() if not is_among(rate, trained)]
    if others:
        sources = series["source"][series["rate"].isin(others)].unique().tolist()
        yield (
            f"Caution: the model was trained at {rates_in_words(trained)}, but has scored series "
            f"at {rates_in_words(distinct_rates(others))} in {first_and_more(sources)}; "
            "do not trust its columns for those."
        )


def _inputs(rows: list[dict[str, Any]]) -> Iterator[str]:
    if len(rows) <= _MOST_INPUTS:
        letter = "p" if len(rows) == 1 else "q"
        yield from (f"{basename(row['source'])} {_verdict(row, letter)}." for row in rows)
        return
    directions = [row["direction"] for row in rows]
    yield (
        f"{sum(row['q_irreversible'] <= LEVEL for row in rows):,} of {len(rows):,} inputs are "
        f"irreversible at a false discovery rate of {LEVEL:.0%}; {directions.count('forward'):,} "
        f"run forward and {directions.count('backward'):,} backward."
    )


def _verdict(row: dict[str, Any], letter: str) -> str:
    q_value = row["q_irreversible"]
    evidence = f"({letter} = {q_value:.2g})"
    if row["direction"] != "undecided":
        runs = f"runs {row['direction']} (z = {row['score']:.1f})"
        if q_value <= LEVEL:
            return f"is irreversible {evidence} and {runs}"
        return f"{runs}, though the general test of irreversibility does not confirm it {evidence}"
    if q_value > LEVEL:
        return f"shows no clear sign of irreversibility {evidence}"
    why = _WITHHELD.get(row["reason"], "the evidence for either is weak")
    return f"is irreversible {evidence}, but its direction is unknown: {why}"
