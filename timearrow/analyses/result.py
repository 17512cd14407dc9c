"""`Result`: every analysis' columns of one window, and how it prints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Self

from timearrow.analyses.registry import ANALYSES
from timearrow.core.display import as_html, as_text
from timearrow.core.errors import InputError
from timearrow.core.limits import MIN_WINDOW_POINTS

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from statsmodels.tsa.arima.model import ARIMAResults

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
    """What `detect` found in one window. It prints as a summary.

    It has an attribute for each score in the `windows` table, such as `p_irreversible`,
    `direction`, `ar` and `ma`. Unless `status` is "ok", every number is None.
    """

    # A slot keeps the samples out of the fields and of `vars`, which are the table's columns.
    __slots__ = ("_window",)

    @classmethod
    def _of_window(cls, columns: dict[str, Any], window: "ArrayLike | None") -> Self:
        result = cls(**columns)
        object.__setattr__(result, "_window", window)
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of_window, (vars(self), getattr(self, "_window", None))

    def to_statsmodels(self) -> "ARIMAResults":
        """The window's ARMA model as statsmodels results, for forecasts and diagnostics.

        Nothing is fitted again. The parameters are the window's mean, `ar` and `ma`, in the
        window's own units, and `scale` is the innovations' variance. A pandas Series keeps its
        index. `llf` is `log_likelihood` less `length` times the log of the standard deviation.

        Returns
        -------
        statsmodels.tsa.arima.model.ARIMAResults

        Examples
        --------
        >>> from timearrow import detect
        >>> from timearrow.simulate import simulate
        >>> detect(simulate("arma")[0]).to_statsmodels().forecast(3).shape
        (3,)

        References
        ----------
        Seabold and Perktold (2010). Statsmodels: econometric and statistical modeling with Python.
        Proceedings of the 9th Python in Science Conference. doi:10.25080/Majora-92bf1922-011
        """
        from statsmodels.tsa.arima.model import ARIMA

        if self.status != "ok":
            raise InputError(f"the window has no model: {WHY_UNSCORED[self.status]}")
        if self.ar is None:
            raise InputError("the window has no model, since `analyses` left out direction")
        window: Any = getattr(self, "_window", None)
        if window is None:
            raise InputError("only a result that `detect` returned knows its window")
        model = ARIMA(
            window,
            order=(self.ar_order, 0, self.ma_order),
            trend="c",
            # The filter then works at unit variance. It takes that of EEG in volts for zero.
            concentrate_scale=True,
        )
        return model.smooth([window.mean(), *self.ar, *self.ma])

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
