"""`multichannel`: the test of one array, in memory and in the calling thread."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, isnan, nan
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from timearrow.analyses.multichannel.channels import Channels
from timearrow.analyses.multichannel.columns import SystemLag
from timearrow.analyses.multichannel.result import ESTIMATES, System
from timearrow.analyses.multichannel.settings import DEFAULT_LAGS, MultichannelSettings
from timearrow.analyses.multichannel.system import Humming, Treatment, examine, lags_at
from timearrow.core.arrays import as_floats
from timearrow.core.columns import LEVEL, columns_of
from timearrow.core.display import Rows, as_html, as_text
from timearrow.core.errors import InputError, SettingsError
from timearrow.core.limits import MAX_GROUP_CHANNELS
from timearrow.preprocess.settings import LEAST_RATE_FOR_HUM

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class MultichannelResult:
    """What `multichannel` found. It prints as a summary. Channels are named by their row."""

    p_value: float
    """Against the system being reversible, over all the lags. NaN if none could be tested."""
    _system: System = field(repr=False)
    _names: range = field(repr=False)

    @cached_property
    def systems(self) -> "pd.DataFrame":
        """The columns of the `systems` table, indexed by lag."""
        import pandas as pd

        rows = self._system.rows(self._names)
        ordered = {
            each.name: rows[each.name] for each in columns_of(SystemLag) if each.name in rows
        }
        return pd.DataFrame(ordered).infer_objects().set_index("lag")

    @property
    def entropy_production(self) -> "pd.Series[float]":
        """In nats, indexed by lag. `systems` has its intervals, and the reason for any NaN."""
        return self.systems["entropy_production"]

    @cached_property
    def pairs(self) -> "pd.DataFrame":
        """The columns of the `pairs` table."""
        import pandas as pd

        return pd.DataFrame(self._system.pairs._asdict())

    @cached_property
    def lead(self) -> "pd.Series[float]":
        """Each channel's net lead."""
        import pandas as pd

        return pd.Series(self._system.pairs.leads(len(self._names)), name="lead")

    def __str__(self) -> str:
        return as_text(*self._description())

    def _repr_html_(self) -> str:
        return as_html(*self._description())

    def _description(self) -> tuple[list[str], Rows]:
        rows, pairs = self._system.rows(self._names), self._system.pairs
        notes = list(dict.fromkeys(filter(None, rows["note"])))
        if isnan(self.p_value):
            return ["Not tested.", *notes[:1]], []
        found = "An arrow" if self.p_value <= LEVEL else "No clear arrow"
        clear = (pairs.p_adjusted <= LEVEL).sum()
        sentences = [
            f"{found} between the channels (p = {self.p_value:.2g}).",
            f"Pairs with a clear leader: {clear:,} of {len(pairs.lag):,}.",
        ]
        if self._system.differenced:
            sentences.append("The series wander like random walks, so their differences were used.")
        table = [
            (f"Lag {lag}", f"{value:.3g} nats ({low:.3g} to {high:.3g}), p = {p_value:.2g}")
            for lag, value, low, high, p_value in zip(
                *(rows[name] for name in ("lag", *ESTIMATES, "p_multichannel")), strict=True
            )
            if not isnan(p_value)
        ]
        return sentences + notes, table


def multichannel(
    X: ArrayLike,  # noqa: N803 (the usual name of a matrix of data)
    lags: int | str | Sequence[int | str] = DEFAULT_LAGS,
    *,
    rate: float | None = None,
    skew: Literal["auto", "keep"] = "auto",
    mains: Literal["auto", "keep"] = "auto",
) -> MultichannelResult:
    """Test simultaneous series for an arrow of time between them.

    Parameters
    ----------
    X : array_like
        A channel in each row, oldest value first: 2 to 512 rows. NaN marks a missing value.
    lags : sequence of int or str, default (1, 2, 4, 8, 16)
        In samples, or as durations such as "20ms". A lag needs ten times as many samples.
    rate : float, optional
        Samples a second, which durations need.
    skew : {"auto", "keep"}, default "auto"
        Whether to align channels that a converter sampled one after another. Beside an arrow of
        the signal's own, that is found only if `rate` is given.
    mains : {"auto", "keep"}, default "auto"
        Whether to set mains hum aside. Without `rate`, any pure sine may be hum, and goes too.

    Returns
    -------
    MultichannelResult
        It has `p_value`, `entropy_production` for each lag, the tables `systems` and `pairs`, and
        each channel's `lead`.

    Examples
    --------
    >>> from timearrow.simulate import simulate
    >>> result = multichannel(simulate("ring", count=4, length=5000))
    >>> result.p_value < 0.001
    True
    >>> result.pairs.query("p_adjusted < 0.05")[["leader", "follower"]].to_numpy().tolist()
    [[0, 1], [3, 0], [1, 2], [2, 3]]

    References
    ----------
    Deco, Sanz Perl, Bocaccio, Tagliazucchi and Kringelbach (2022). The INSIDEOUT framework provides
    precise signatures of the balance of intrinsic and extrinsic dynamics in brain states.
    Communications Biology 5, 572. doi:10.1038/s42003-022-03505-7
    """
    settings, values = MultichannelSettings.parse({"lags": lags, "skew": skew}), as_floats(X, "X")
    if rate is not None and not 0 < rate < inf:
        raise SettingsError(f"rate: give a positive number of samples a second, but got {rate!r}")
    if mains not in ("auto", "keep"):
        raise SettingsError(f"mains: give 'auto' or 'keep', but got {mains!r}")
    if values.ndim != 2 or not 2 <= len(values) <= MAX_GROUP_CHANNELS:
        raise InputError(
            f"multichannel takes 2 to {MAX_GROUP_CHANNELS} channels, one in each row, but got "
            f"shape {values.shape}. Transpose a table that has a channel in each column."
        )
    channels, rate = Channels.of(values), rate or nan
    may_hum = mains == "auto" and not rate < LEAST_RATE_FOR_HUM
    humming, lags = Humming(channels, rate) if may_hum else None, lags_at(rate, settings)
    system = examine(channels, lags, Treatment.of(channels, rate, settings), humming)
    return MultichannelResult(system.p_value, system, range(len(values)))
