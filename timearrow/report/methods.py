"""The methods of one run in words that can go into a paper: what was done, and nothing else."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from timearrow.analyses.registry import ANALYSES
from timearrow.core.wording import count_of, extents_in_words, prose_list, rate_in_words
from timearrow.report.contents import Contents
from timearrow.report.references import REFERENCES

_TRANSFORMS = {
    "diff": "their differences",
    "log": "their logarithms",
    "logdiff": "the differences of their logarithms",
}


class Methods(NamedTuple):
    paragraphs: list[str]
    references: list[str]
    """The works that the paragraphs cite."""


def describe(contents: Contents) -> Methods:
    ran = contents.results.methods if contents.overview.counts["scored"] else {}
    own = (each.describe_method(contents.results) for each in ANALYSES if each.name in ran)
    paragraphs = list(filter(None, map(" ".join, [_data(contents), *own, _comparisons(contents)])))
    cited = [entry for key, entry in REFERENCES.items() if any(key in text for text in paragraphs)]
    return Methods(paragraphs, sorted(cited))


def _data(contents: Contents) -> Iterator[str]:
    results, counts, metadata = (
        contents.results,
        contents.overview.counts,
        contents.overview.metadata,
    )
    settings, inputs = results.settings, counts["sources"] - counts["failed_sources"]
    subjects = f" of {len(metadata['subject']):,} subjects" * (len(metadata["subject"]) > 1)
    yield (
        f"We analysed {counts['series']:,} series from {count_of(inputs, 'input')}{subjects} with "
        f"timearrow {results.run_file.versions['timearrow']}."
    )
    if results.outdated:
        yield (
            f"An earlier version scored {count_of(len(results.outdated), 'input')} of these, by "
            "methods that differ from those below."
        )
    if settings["series"]:
        yield f"Only series matching {prose_list(settings['series'], 'or')} were read."
    if settings["types"]:
        yield f"Only channels of type {prose_list(settings['types'], 'or')} were read."
    if settings["missing"]:
        yield f"The values {prose_list(settings['missing'])} counted as missing."
    if settings["time_direction"] == "backward":
        yield "Larger values of the time column were taken to be older."
    yield from _cleaning(settings, metadata["mains_removed"])
    yield from _rates(metadata["rate"])
    gaps = "were closed up" if settings["gaps"] == "join" else "split a series into segments"
    yield f"Pauses and missing values {gaps}."
    yield from _windows(settings)
    rejected = contents.overview.statuses["rejected"]
    if settings["reject"]:
        yield (
            f"Windows whose peak-to-peak size exceeded {settings['reject']} were rejected "
            f"({rejected:,} of them)."
        )
    unscored = counts["windows"] - counts["scored"]
    others = f", and {unscored:,} could not be" * bool(unscored)
    yield f"In all, {count_of(counts['scored'], 'window')} could be scored{others}."


def _cleaning(settings: dict[str, Any], mains: Counter[float]) -> Iterator[str]:
    if reference := settings["reference"]:
        names = reference.split(",")
        target = f"the mean of {prose_list(names)}" if len(names) > 1 else reference
        yield f"The EEG was re-referenced to {'its average' if reference == 'average' else target}."
    if mains:
        frequencies = prose_list([f"{hertz:.0f}" for hertz in sorted(mains)], "or")
        yield (
            f"Mains hum at {frequencies} Hz and its harmonics were removed from "
            f"{mains.total():,} series by least squares."
        )
    if settings["band"]:
        low, high = settings["band"]
        band = f"band-passed from {low:g} to {high:g} Hz" if low else f"low-passed at {high:g} Hz"
        envelope = ", and replaced by their amplitude envelope" * settings["envelope"]
        yield f"The series were {band} with a zero-phase FIR filter{envelope}."
    if settings["resample"]:
        yield f"They were resampled to {settings['resample']:g} Hz with a zero-phase filter."
    if not (settings["band"] or settings["resample"]):
        yield f"No {'other ' * bool(mains)}filter was applied, and nothing was resampled."
    if settings["transform"] != "none":
        yield f"Values were replaced by {_TRANSFORMS[settings['transform']]}."


def _rates(rates: Counter[float]) -> Iterator[str]:
    words = list(dict.fromkeys(map(rate_in_words, sorted(rates, reverse=True))))
    if len(words) > 4:
        yield f"Sampling rates ranged from {words[-1]} to {words[0]}."
    elif words:
        yield f"The sampling {'rates were' if len(words) > 1 else 'rate was'} {prose_list(words)}."
    else:
        yield "The inputs gave no sampling rate."


def _windows(settings: dict[str, Any]) -> Iterator[str]:
    if events := settings["events"]:
        names = [f"{event} ({name})" if name else event for event, name in events.items()]
        which = "All events were" if names == ["*"] else f"Only the events {prose_list(names)} were"
        span = ""
        if settings["tmin"] is not None or settings["tmax"] is not None:
            end = "its end" if settings["tmax"] is None else f"{settings['tmax']:g} s"
            span = f", each from {settings['tmin'] or 0:g} s after its onset to {end}"
        yield f"{which} used{span}."
    if settings["window"]:
        step = f"began {extents_in_words([settings['step']])} apart" if settings["step"] else None
        length = extents_in_words([settings["window"]])
        yield f"Windows were {length} long and {step or 'did not overlap'}."
    else:
        yield f"Each {'event' if events else 'segment'} was one window."


def _comparisons(contents: Contents) -> Iterator[str]:
    compared = contents.study.comparisons
    for each in compared:
        row, tested = each.first, each.comparison.table["permutations"].max()
        measures = prose_list([name.replace("_", " ") for name in each.measures])
        within = f" within each {row['within']}" * isinstance(row["within"], str)
        within *= not isinstance(row["between"], str)
        covariates = each.comparison.table["covariates"].dropna().unique()
        yield (
            f"We tested {each.title}, in {measures}, by permuting whole {row['unit']}s{within} "
            f"({tested:,.0f} labellings)"
            f"{f', adjusted for {prose_list(covariates)}' if len(covariates) else ''}."
        )
    if any(each.is_outdated for each in compared):
        yield "Where an earlier version made the comparison, the statistic was Welch's t."
    if current := [each for each in compared if not each.is_outdated]:
        yield (
            "The statistic was the t of a linear model with heteroscedasticity-consistent (HC2) "
            "errors, which also gave the 95% intervals, and the residuals of the model without the "
            "effect were permuted (Freedman and Lane, 1983)."
        )
        yield (
            "Where the smaller of two groups varied more, the p-value was at least that of "
            "Student's t. For measures that cannot truly be negative, negative means were raised "
            "to 0 before the test unless some mean lay clearly above 0."
        )
        if any("score" in each.measures for each in current):
            yield "The score that was compared was the mean of the windows' z-scores."
    if compared:
        yield "Channels were corrected by the step-down max-T method (Westfall and Young, 1993)."
