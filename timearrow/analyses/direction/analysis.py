"""The columns and the wording of the ARMA test of direction."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from timearrow.analyses.base import Analysis, Finding, Statistics, Tables
from timearrow.analyses.direction import columns
from timearrow.analyses.direction.settings import DirectionSettings
from timearrow.core.columns import LEVEL
from timearrow.core.display import Rows

if TYPE_CHECKING:
    import pyarrow as pa

WHY_UNDECIDED = {
    "symmetric": "it equals plus or minus its own reversal",
    "white_noise": "its model has no memory, so both directions have the same residuals",
    "weak_evidence": "the evidence for either is weak",
    "nonlinear": "it is too nonlinear for the method",
    "coarse": "its values are too coarsely rounded",
    "near_symmetric": "it is too close to a random walk or to white noise",
    "filtered": "a filter has shaped it",
}
_PAIRS = {
    "HSIC p": "hsic_p",
    "Jarque-Bera p": "jb_p",
    "Ljung-Box p": "ljung_box_p",
    "k4": "k4",
    "MMD": "mmd",
}


class Direction(Analysis):
    name = "direction"
    version = 3
    settings = DirectionSettings
    window_columns = (columns.WindowDirection,)
    count_columns = (columns.DirectionCounts,)
    pooled_columns = (columns.PooledDirection,)

    def statistics(self, settings: DirectionSettings) -> Statistics:
        from timearrow.analyses.direction.statistics import DirectionTest

        return DirectionTest(settings)

    def count_series(self, series: "pa.Table") -> Mapping[str, int]:
        calls = series["direction"].to_pylist()
        return {f"{way}_series": calls.count(way) for way in ("forward", "backward")}

    def finding(self, source: Mapping[str, Any], *, alone: bool) -> Finding | None:
        if source["direction"] in ("forward", "backward"):
            return Finding(True, f"runs {source['direction']} (z = {source['score']:.1f})")
        if (why := WHY_UNDECIDED.get(source["reason"])) is None:
            return None
        return Finding(
            False, f"has no clear direction: {why}", f"but its direction is unknown: {why}"
        )

    def describe_inputs(self, sources: Sequence[Mapping[str, Any]]) -> str | None:
        calls = [row["direction"] for row in sources]
        return _calls(calls.count("forward"), calls.count("backward"))

    def describe_series(self, counts: Mapping[str, int]) -> str | None:
        return _calls(counts["forward_series"], counts["backward_series"])

    def describe_method(self, tables: Tables) -> Iterator[str]:
        # Imported here, so that `--help` does not wait for NumPy.
        from timearrow.analyses.direction.paragraph import methods_paragraph

        return methods_paragraph(tables)

    def describe_window(self, result: Any) -> str | None:
        if result.score is None:
            return None
        evidence = f"z = {result.score:z.1f}"
        if result.direction == "undecided":
            return f"Direction undecided: {result.reason.replace('_', ' ')} ({evidence})."
        disagrees = (result.p_irreversible or 0) > LEVEL
        runs = "But the test of direction finds that it runs" if disagrees else "Runs"
        return f"{runs} {result.direction} ({evidence}, p = {result.p_direction:.2g})."

    def window_rows(self, result: Any) -> Rows:
        if result.score is None:
            return
        yield "Model", f"ARMA({result.ar_order}, {result.ma_order}), AIC {result.aic:.1f}"
        for name, coefficients in (("AR", result.ar), ("MA", result.ma)):
            if coefficients:
                yield name, ", ".join(f"{number:.3f}" for number in coefficients)
        calls = result.direction_hsic, result.direction_k4, result.direction_mmd
        yield "Papers' rules", "HSIC {}, k4 {}, MMD {}".format(*calls)
        yield "Residuals", "forward", "backward"
        for name, stem in _PAIRS.items():
            pair = (getattr(result, f"{stem}_{way}") for way in ("forward", "backward"))
            yield name, *("-" if number is None else f"{number:.3g}" for number in pair)


def _calls(forward: int, backward: int) -> str:
    return f"{forward:,} {'runs' if forward == 1 else 'run'} forward and {backward:,} backward"
