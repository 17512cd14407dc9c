"""`Result`: every analysis' columns of one window, and how it prints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from timearrow.analyses.registry import ANALYSES
from timearrow.core.display import as_html, as_text
from timearrow.core.limits import MIN_WINDOW_POINTS

WHY_UNSCORED = {
    "too_short": f"too short to fill a window, or under {MIN_WINDOW_POINTS} points",
    "missing": "values are missing or infinite",
    "constant": "every value is the same",
    "deterministic": "there is no noise to examine, as in an exact ramp or sine",
    "rejected": "the peak-to-peak size is above `--reject`",
    "failed": "the model could not be fitted",
}


@dataclass(frozen=True)
class WindowStatus:
    """Whether a window was scored."""

    length: Annotated[int, "Points in the window."]
    status: Annotated[
        str,
        "`ok`, or why there are no scores: `too_short` (under 30 points), `missing` (a NaN or "
        "infinity), `constant`, `deterministic` (no noise to examine), `rejected` (by `--reject`) "
        "or `failed`.",
    ]


_RECORDS = [WindowStatus, *(record for each in ANALYSES for record in each.window_columns)]

if TYPE_CHECKING:

    class _Columns(WindowStatus):
        def __getattr__(self, column: str) -> Any: ...

else:
    # A dataclass lists the fields of its last base first.
    _Columns = type("_Columns", tuple(reversed(_RECORDS)), {})


@dataclass(frozen=True)
class Result(_Columns):
    """The scores of one window. Unless `status` is "ok", every number is None."""

    def __str__(self) -> str:
        return as_text([verdict(self)], _rows(self))

    def _repr_html_(self) -> str:
        return as_html([verdict(self)], _rows(self))


def verdict(result: Result) -> str:
    """One window's answer, in a sentence from each analysis."""
    if result.status != "ok":
        return f"Not scored: {WHY_UNSCORED[result.status]}."
    return " ".join(filter(None, (analysis.describe_window(result) for analysis in ANALYSES)))


def _rows(result: Result) -> Iterator[Sequence[str]]:
    yield "Points", f"{result.length:,}"
    if result.status == "ok":
        yield from (row for analysis in ANALYSES for row in analysis.window_rows(result))
