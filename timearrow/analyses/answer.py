"""The answer in plain words, which the summary, the report and a printed `Results` open with."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from timearrow.analyses.base import Analysis, Tables
from timearrow.analyses.registry import ANALYSES
from timearrow.core.folder_names import SERIES, SOURCES
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.core.wording import listing, prose_list, short_names
from timearrow.io.settings import BRAIN_TYPES

_MOST_INPUTS = 8


def answer(results: Tables) -> Iterator[str]:
    analyses = [analysis for analysis in ANALYSES if analysis.name in results.methods]
    if isinstance(window := results.settings["window"], int) and window < MIN_WINDOW_POINTS:
        yield (
            f"No window was scored: --window {window} counts samples, and a window needs "
            f"{MIN_WINDOW_POINTS}. For seconds, write --window {window}s."
        )
    rows = results.read(SOURCES).to_pylist()
    # An analysis of whole groups can have a finding even where gaps leave no window to score.
    sources = [row for row in rows if row["scored"] or verdict_on(row, analyses, alone=False)]
    if not sources:
        return
    if len(sources) > _MOST_INPUTS:
        yield from _sentence(
            analysis.describe_inputs(sources) for analysis in _finders_first(analyses, sources)
        )
    else:
        names = short_names([row["source"] for row in rows])
        for row in sources:
            if verdict := verdict_on(row, analyses, alone=len(sources) == 1):
                yield f"{names[row['source']]} {verdict}."
    if results.counts["scored"]:
        if results.counts["series"] > 1:
            yield from _sentence(analysis.describe_series(results.counts) for analysis in analyses)
            yield from _on_other_channels(results)
        for analysis in analyses:
            yield from analysis.remarks(results)
    yield ""


def verdict_on(source: Mapping[str, Any], analyses: Iterable[Analysis], *, alone: bool) -> str:
    """What the analyses found in one input. Only if none found anything is it said to show none."""
    findings = list(filter(None, (analysis.finding(source, alone=alone) for analysis in analyses)))
    if found := [finding.text for finding in findings if finding.found]:
        caveats = [finding.caveat for finding in findings if finding.caveat and not finding.found]
        return ", ".join([prose_list(found), *caveats[:1]])
    sequels = [finding.sequel for finding in findings[1:] if finding.sequel]
    return ", ".join([finding.text for finding in findings[:1]] + sequels)


def _on_other_channels(results: Tables) -> Iterator[str]:
    """Says why an input can show nothing although its ECG is irreversible."""
    types = set(results.read(SERIES, ["type"])["type"].unique().to_pylist())
    if types.isdisjoint(BRAIN_TYPES) or types.issubset(BRAIN_TYPES):
        return
    rows = results.read(SERIES, ["source", "series", "type"]).to_pylist()
    recordings = {row["source"] for row in rows if row["type"] in BRAIN_TYPES}
    others = (row for row in rows if row["source"] in recordings and row["type"] not in BRAIN_TYPES)
    if left_out := list(dict.fromkeys(row["series"] for row in others)):
        names = listing(left_out, most=3)
        yield f"An input's own result takes only its brain channels, and leaves out {names}."


def _finders_first(analyses: list[Analysis], sources: list[dict[str, Any]]) -> list[Analysis]:
    """So that a line on many inputs opens with "0 of" only if nothing at all was found."""

    def finds_nothing(analysis: Analysis) -> bool:
        findings = (analysis.finding(source, alone=False) for source in sources)
        return not any(finding and finding.found for finding in findings)

    return sorted(analyses, key=finds_nothing)


def _sentence(clauses: Iterable[str | None]) -> Iterator[str]:
    if text := "; ".join(filter(None, clauses)):
        yield f"{text}."
