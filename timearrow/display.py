"""How `Result` and `Results` print in a terminal and in a notebook."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING

from timearrow.columns.scores import Result
from timearrow.columns.totals import LEVEL
from timearrow.limits import MIN_WINDOW_POINTS

if TYPE_CHECKING:
    from timearrow.store.results import Results

WHY_UNSCORED = {
    "too_short": f"too short to fill a window, or under {MIN_WINDOW_POINTS} points",
    "missing": "values are missing or infinite",
    "constant": "every value is the same",
    "deterministic": "there is no noise to examine, as in an exact ramp or sine",
    "failed": "the model could not be fitted",
}
WHY_UNDECIDED = {
    "symmetric": "The window equals plus or minus its own reversal.",
    "white_noise": "The model has no memory, so both directions have the same residuals.",
    "weak_evidence": "`p_direction` is not below `alpha`.",
    "nonlinear": "The residuals depend on the past in a way that no ARMA process would show.",
    "coarse": "Most steps equal the one before, or the noise is no more than rounding.",
    "near_symmetric": "The two directions' residuals are nearly the same, as for a random walk.",
    "filtered": "The spectrum is that of a steep filter.",
}
_PAIRS = {
    "HSIC p": "hsic_p",
    "Jarque-Bera p": "jb_p",
    "Ljung-Box p": "ljung_box_p",
    "k4": "k4",
    "MMD": "mmd",
}
_FLAGS = {"trending": "has a trend", "band_limited": "looks low-pass filtered"}

Rows = Iterable[Sequence[str]]


def verdict(result: Result) -> str:
    """One window's answer in a sentence or two."""
    if result.p_irreversible is None:
        return f"Not scored: {WHY_UNSCORED[result.status]}."
    found = result.p_irreversible <= LEVEL
    first = "Irreversible" if found else "No clear sign of irreversibility"
    evidence = f"z = {result.score:z.1f}"
    if result.direction == "undecided":
        second = f"Direction undecided: {str(result.reason).replace('_', ' ')} ({evidence})"
    else:
        runs = "Runs" if found else "But the test of direction finds that it runs"
        second = f"{runs} {result.direction} ({evidence}, p = {result.p_direction:.2g})"
    return f"{first} (p = {result.p_irreversible:.2g}). {second}."


def result_text(result: Result) -> str:
    return _text([verdict(result)], _result_rows(result))


def result_html(result: Result) -> str:
    return _html([verdict(result)], _result_rows(result))


def results_text(results: "Results") -> str:
    return _text(*_results_parts(results))


def results_html(results: "Results") -> str:
    return _html(*_results_parts(results))


def _result_rows(result: Result) -> Iterator[Sequence[str]]:
    yield "Points", f"{result.length:,}"
    if result.status != "ok":
        return
    yield "Effect size", f"{result.irreversibility:.2g}"
    yield "Model", f"ARMA({result.ar_order}, {result.ma_order}), AIC {result.aic:.1f}"
    for name, coefficients in (("AR", result.ar), ("MA", result.ma)):
        if coefficients:
            yield name, ", ".join(f"{number:.3f}" for number in coefficients)
    calls = f"HSIC {result.direction_hsic}, k4 {result.direction_k4}, MMD {result.direction_mmd}"
    yield "Papers' rules", calls
    if result.score_model is not None:
        yield "Learnt model", f"{result.direction_model}, P(forward) {result.probability_model:.3f}"
    if cautions := [words for flag, words in _FLAGS.items() if getattr(result, flag)]:
        yield "Caution", " and ".join(cautions)
    yield "Residuals", "forward", "backward"
    for name, stem in _PAIRS.items():
        pair = (getattr(result, f"{stem}_{way}") for way in ("forward", "backward"))
        yield name, *("-" if number is None else f"{number:.3g}" for number in pair)


def _results_parts(results: "Results") -> tuple[list[str], Rows]:
    # Imported here, so that printing a `Result` does not wait for Arrow.
    from timearrow.answer import answer

    if not results.complete:
        return [f"The run in {results.folder} is unfinished."], []
    counts = results.counts
    undecided = counts["scored"] - counts["forward"] - counts["backward"]
    rows = [
        (".sources", f"{counts['sources']:,}", f"{counts['failed_sources']:,} failed"),
        (".series", f"{counts['series']:,}", f"{counts['irreversible_series']:,} irreversible"),
        (
            ".windows",
            f"{counts['windows']:,}",
            f"{counts['forward']:,} forward, {counts['backward']:,} backward, "
            f"{undecided:,} undecided, {counts['windows'] - counts['scored']:,} not scored",
        ),
    ]
    return [f"Results in {results.folder}", *filter(None, answer(results))], rows


def _text(sentences: Iterable[str], rows: Rows) -> str:
    lines = [f"  {name:<14} " + " ".join(f"{cell:<11}" for cell in cells) for name, *cells in rows]
    return "\n".join(line.rstrip() for line in [*sentences, *lines])


def _html(sentences: Sequence[str], rows: Rows) -> str:
    def row(name: str, *cells: str) -> str:
        style = f'style="text-align:left" colspan="{2 // len(cells)}"'
        data = "".join(f"<td {style}>{escape(cell)}</td>" for cell in cells)
        return f'<tr><th style="text-align:left">{escape(name)}</th>{data}</tr>'

    first, *rest = map(escape, sentences)
    # The classes keep Jupyter from typesetting a name that has dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{first}</strong></p>'
        f"<p>{'<br>'.join(rest)}</p><table>{''.join(row(*cells) for cells in rows)}</table></div>"
    )
