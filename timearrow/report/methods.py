"""The methods of one run in words that can go into a paper: what was done, and nothing else."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from timearrow.analyses.irreversibility.settings import FEATURES, POINTS_PER_SCALE, SCALES
from timearrow.analyses.multichannel.settings import DEFAULT_LAGS
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import SYSTEMS
from timearrow.core.wording import count_of
from timearrow.report.contents import Contents
from timearrow.report.references import REFERENCES

_TRANSFORMS = {
    "diff": "their differences",
    "log": "their logarithms",
    "logdiff": "the differences of their logarithms",
}
_MOST_LISTED = 12


class Methods(NamedTuple):
    paragraphs: list[str]
    references: list[str]
    """Those that the paragraphs cite."""


def describe(contents: Contents) -> Methods:
    ran = contents.results.methods if contents.overview.counts["scored"] else {}
    analyses = {
        "irreversibility": _irreversibility,
        "multichannel": _multichannel,
        "direction": _direction,
        "model": _model,
    }
    parts = [_data, *(part for name, part in analyses.items() if name in ran), _comparisons]
    paragraphs = list(filter(None, (" ".join(part(contents)) for part in parts)))
    cited = [entry for key, entry in REFERENCES.items() if any(key in text for text in paragraphs)]
    return Methods(paragraphs, sorted(cited))


def _data(contents: Contents) -> Iterator[str]:
    results, counts, facts = contents.results, contents.overview.counts, contents.overview.facts
    settings, inputs = results.settings, counts["sources"] - counts["failed_sources"]
    subjects = f" of {len(facts['subject']):,} subjects" * (len(facts["subject"]) > 1)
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
        yield f"Only series matching {_listed(settings['series'], 'or')} were read."
    if settings["types"]:
        yield f"Only channels of type {_listed(settings['types'], 'or')} were read."
    if settings["missing"]:
        yield f"The values {_listed(settings['missing'])} counted as missing."
    if settings["time_direction"] == "backward":
        yield "Larger values of the time column were taken to be older."
    yield from _cleaning(settings, facts["mains_removed"])
    yield from _rates(facts["rate"])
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
        target = f"the mean of {_listed(names)}" if len(names) > 1 else reference
        yield f"The EEG was re-referenced to {'its average' if reference == 'average' else target}."
    if mains:
        yield (
            f"Mains hum at {_listed([f'{hertz:.0f}' for hertz in sorted(mains)], 'or')} Hz and its "
            f"harmonics were removed from {mains.total():,} series by least squares."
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
    words = list(dict.fromkeys(map(_rate_in_words, sorted(rates, reverse=True))))
    if len(words) > 4:
        yield f"Sampling rates ranged from {words[-1]} to {words[0]}."
    elif words:
        yield f"The sampling {'rates were' if len(words) > 1 else 'rate was'} {_listed(words)}."
    else:
        yield "The inputs gave no sampling rate."


def _rate_in_words(rate: float) -> str:
    if rate >= 1:
        return f"{rate:,.5g} Hz"
    units = {"year": 31_557_600, "month": 2_629_800, "day": 86_400, "hour": 3_600, "minute": 60}
    unit = next((name for name, seconds in units.items() if rate * seconds < 1.03), "second")
    steps = f"{1 / (rate * units.get(unit, 1)):.2g}" if unit in ("year", "month") else None
    steps = steps or f"{1 / (rate * units.get(unit, 1)):.3g}"
    return f"one sample every {unit if steps == '1' else f'{steps} {unit}s'}"


def _windows(settings: dict[str, Any]) -> Iterator[str]:
    if events := settings["events"]:
        names = [f"{event} ({name})" if name else event for event, name in events.items()]
        which = "All events were" if names == ["*"] else f"Only the events {_listed(names)} were"
        span = ""
        if settings["tmin"] is not None or settings["tmax"] is not None:
            end = "its end" if settings["tmax"] is None else f"{settings['tmax']:g} s"
            span = f", each from {settings['tmin'] or 0:g} s after its onset to {end}"
        yield f"{which} used{span}."
    if settings["window"]:
        step = f"began {_extents([settings['step']])} apart" if settings["step"] else None
        yield f"Windows were {_extents([settings['window']])} long and {step or 'did not overlap'}."
    else:
        yield f"Each {'event' if events else 'segment'} was one window."


def _irreversibility(contents: Contents) -> Iterator[str]:
    results = contents.results
    method = results.methods["irreversibility"]
    steps = "Each window was standardised"
    if method["version"] > 1:
        sines = " and any pure sine" * (results.settings["mains"] != "keep")
        steps += f", its trend{sines} removed,"
    yield f"{steps} and dithered with uniform noise as wide as the step to which it was rounded."
    yield (
        f"Irreversibility was tested with {len(FEATURES)} bounded features that change sign under "
        f"time reversal, on moving averages of {_extents(method.get('scales', SCALES))} where the "
        f"window was at least {POINTS_PER_SCALE} times as long, and summed in up to {BLOCKS} "
        "blocks of time."
    )
    yield (
        "The p-value was the share of 1,024 sign flips of whole blocks whose statistic reached the "
        "observed one. Where none exceeded it, the p-value came instead from Student's t of each "
        "feature between blocks, with a Bonferroni correction over features and scales, if that "
        "was smaller."
    )
    channels = " (its brain channels alone, if it had any)" * (method["version"] > 1)
    yield (
        f"For a series, the windows' sums were pooled into {BLOCKS} blocks of its duration and "
        f"tested alike. For an input, each block was flipped in all its series at once{channels}, "
        "and below the flips' reach the p-value was that of its strongest series after a "
        "Bonferroni correction. That bound, and a t-test of the series' mean direction, were each "
        "also granted a hundredth of the significance level."
    )
    yield (
        "The effect size was the weighted mean square of the features' means, estimated from "
        "products of separate blocks so that noise does not inflate it. The p-values of series, "
        f"and those of inputs, were corrected at a false discovery rate of {LEVEL:.0%} (Benjamini "
        "and Hochberg, 1995). The test assumes stationarity and short memory."
    )


def _multichannel(contents: Contents) -> Iterator[str]:
    results = contents.results
    rows = results.read(SYSTEMS, ["source", "p_multichannel", "differenced", "skew"]).to_pandas()
    rows = rows.dropna(subset="p_multichannel")
    if rows.empty:
        return
    lags = _extents(results.settings.get("lags") or DEFAULT_LAGS)
    conditions = " and in each condition" * bool(results.settings["events"])
    yield (
        f"In each group of simultaneous channels{conditions}, the asymmetry of the lagged "
        f"covariance was examined at lags of {lags}, after extreme samples were left out."
    )
    if skewed := rows["source"][rows["skew"].notna()].nunique():
        yield (
            f"In {count_of(skewed, 'input')} the channels had been sampled in turn, and were first "
            "interpolated to common times."
        )
    if differenced := rows["source"][rows["differenced"].eq(True)].nunique():
        yield f"In {count_of(differenced, 'input')} the series wandered, so their steps were used."
    yield (
        "Gaussian entropy production was computed from the canonical correlations between the "
        "sums and the differences of samples a lag apart, and freed of bias by multiplying only "
        f"those of {BLOCKS} blocks of time that do not touch. Its p-value came from the "
        "distribution of those products under sign flips of the blocks, approximated by the "
        "chi-squared distribution with the same three cumulants. A tenth of the significance "
        "level went instead to the strongest pair of channels."
    )
    yield (
        "Lags, with more weight on short ones, and then groups and conditions were combined by "
        "Simes' test (Simes, 1986), and inputs corrected at a false discovery rate of "
        f"{LEVEL:.0%} (Benjamini and Hochberg, 1995). In each pair of channels, the leader was "
        "the one with the larger absolute lagged correlation. Pairs were tested by Student's t "
        "between blocks, allowing for correlation between neighbouring blocks, and corrected "
        "over lags by Bonferroni's method and over pairs by Holm's (Holm, 1979). INSIDEOUT's "
        "value (Deco et al., 2022) was averaged over all pairs."
    )


def _direction(contents: Contents) -> Iterator[str]:
    settings = contents.results.settings
    yield (
        "For the direction of time, ARMA models (Brockwell and Davis, 1991) of orders up to "
        "({}, {}) were fitted to each standardised window by exact Gaussian maximum likelihood, "
        "and residuals were taken in both directions.".format(*settings["max_order"])
    )
    yield (
        "Such a process is in general reversible only if it is Gaussian (Weiss, 1975; Peters, "
        "2008), and its residuals are more Gaussian in the wrong direction (Hernández-Lobato et "
        "al., 2011). The difference in Gaussianity, under the order chosen by BIC, gave a window's "
        "z-score. That of a series or an input pooled the same difference for autoregressive "
        f"residuals of the dithered windows, at time scales of {_extents(SCALES)}, with errors "
        f"taken between {BLOCKS} blocks of time."
    )
    if settings["band"] or settings["resample"]:
        yield "No direction was called, since a zero-phase filter spreads each shock both ways."
    else:
        yield (
            f"A direction was called at a two-sided, uncorrected p < {settings['alpha']}, unless "
            "checks of the residuals showed that the model did not apply."
        )
    null = "gamma approximation"
    if settings["hsic_method"] != "gamma":
        null = count_of(settings["hsic_permutations"], "permutation")
    if gap := settings["hsic_gap"]:
        null += f", skipping at least {count_of(gap, 'point')} between pairs"
    yield (
        "For reference, Peters' rule was applied to the model chosen by "
        f"{settings['criterion'].upper()}, with a test of normality (Jarque and Bera, 1987) and "
        "the HSIC test (Gretton et al., 2007) of each residual against "
        f"{count_of(settings['hsic_lags'], 'past value')} ({null}), at "
        f"\N{GREEK SMALL LETTER ALPHA} = {settings['hsic_alpha']} and δ = "
        f"{settings['hsic_delta']}. So were the kurtosis and MMD rules of Hernández-Lobato et al."
    )


def _model(contents: Contents) -> Iterator[str]:
    method = contents.results.methods["model"]
    trained_on = method.get("trained_on")
    if method.get("built_in"):
        yield (
            f"Each window was also scored by timearrow's general model ({method['name']}), a small "
            f"neural network trained to tell series from their reversals on {trained_on}. A series "
            "was scored from the mean of its windows' features, and an input from the mean of its "
            "series' scores. The probabilities were calibrated on data left out of training."
        )
    else:
        rates = [_rate_in_words(rate) for rate in method.get("rates", ())]
        data = trained_on or "series known to run forward"
        yield (
            f"Each window was also scored by a model ({contents.results.settings['model']}) that "
            f"was trained to tell windows from their reversals on {data}"
            + (f", at {_listed(rates)}." if rates else ".")
        )
    if confidence := method.get("confidence"):
        yield f"It named a direction only at a probability of {confidence:.0%} or more."
    if options := method.get("uncalibrated_for"):
        yield f"Its calibration did not cover series prepared by {_listed(options)} filters."
    yield "Its probabilities are not a test."


def _comparisons(contents: Contents) -> Iterator[str]:
    compared = contents.study.comparisons
    for each in compared:
        row, tested = each.first, each.comparison.table["permutations"].max()
        measures = _listed([name.replace("_", " ") for name in each.measures])
        within = f" within each {row['within']}" * isinstance(row["within"], str)
        within *= not isinstance(row["between"], str)
        covariates = each.comparison.table["covariates"].dropna().unique()
        yield (
            f"We tested {each.title}, in {measures}, by permuting whole {row['unit']}s{within} "
            f"({tested:,.0f} labellings)"
            f"{f', adjusted for {_listed(covariates)}' if len(covariates) else ''}."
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


def _extents(extents: Sequence[int | str]) -> str:
    """Such as "1, 2 and 4 samples" or "4 s"."""
    if all(isinstance(extent, int) for extent in extents):
        return f"{_listed([f'{extent:,}' for extent in extents])} sample" + "s" * (
            list(extents) != [1]
        )
    words = (
        re.sub(r"(?<=\d)(?=[a-z]+$)", " ", x) if isinstance(x, str) else count_of(x, "sample")
        for x in extents
    )
    return _listed(words)


def _listed(items: Iterable[object], link: str = "and") -> str:
    *first, last = map(str, items)
    if len(first) >= _MOST_LISTED:
        first, last = first[:_MOST_LISTED], f"{len(first) + 1 - _MOST_LISTED:,} more"
    return f"{', '.join(first)} {link} {last}" if first else last
