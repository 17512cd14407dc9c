"""The columns of the multichannel test."""

from dataclasses import dataclass
from typing import Annotated

from timearrow.core.columns import Number


@dataclass(frozen=True)
class GroupCondition:
    """One group of simultaneous series, in one condition."""

    source: Annotated[str, "The input's resolved path or URL, or a name for data in memory."]
    subject: Annotated[str | None, "As in `series`."]
    session: Annotated[str | None, "As in `series`."]
    task: Annotated[str | None, "As in `series`."]
    run: Annotated[str | None, "As in `series`."]
    labels: Annotated[dict[str, str], "The labels that all of the input's series share."]
    group: Annotated[
        str, "The channels' type, or their recording if the input holds several. Unique within it."
    ]
    condition: Annotated[str | None, "The condition. Null in a run without events."]


@dataclass(frozen=True)
class SystemLag:
    """The whole group at one lag."""

    type: Annotated[str, "The kind of its channels, as in `series`."]
    lag: Annotated[int, "In samples."]
    lag_seconds: Annotated[Number, "The same in seconds, if the rate is known."]
    channels: Annotated[int, "Channels in the group, less any that are flat or empty."]
    components: Annotated[
        int | None,
        "Dimensions that `entropy_production` covers. Fewer than `channels` if some are sums of "
        "others, or if there are too few independent samples for them all.",
    ]
    samples: Annotated[int | None, "Pairs of samples, `lag` apart, that have every channel."]
    differenced: Annotated[
        bool | None, "Whether the series wander like random walks, so that their steps were used."
    ]
    skew: Annotated[
        Number,
        "How many samples after the first channel the last was sampled, if that was found and "
        "taken out.",
    ]
    without_sines: Annotated[
        bool, "Whether the test set hum aside or, with no rate, any pure sine that may be hum."
    ]
    entropy_production: Annotated[
        Number,
        "Gaussian entropy production, in nats for each step of `lag` samples. It scatters around "
        "0, on both sides, for a reversible system.",
    ]
    entropy_production_low: Annotated[Number, "Lower end of its 95% interval."]
    entropy_production_high: Annotated[Number, "Upper end of its 95% interval."]
    p_multichannel: Annotated[
        Number, "p-value against the channels' lagged covariance being symmetric at this lag."
    ]
    insideout: Annotated[
        Number, "INSIDEOUT's value, averaged over all pairs. It is larger for shorter recordings."
    ]
    note: Annotated[str | None, "What was left out, or why a value is null."]


@dataclass(frozen=True)
class Pair:
    """Two channels of the group."""

    leader: Annotated[str, "The series whose past has the larger absolute correlation."]
    follower: Annotated[str, "The other series."]
    lag: Annotated[int, "The lag with the strongest evidence, in samples."]
    lag_seconds: Annotated[Number, "The same in seconds, if the rate is known."]
    asymmetry: Annotated[
        float,
        "The absolute correlation of the leader with the follower `lag` samples later, less that "
        "of the follower with the leader `lag` samples later.",
    ]
    p_value: Annotated[
        float, "p-value against the two lagged correlations being equal, corrected over the lags."
    ]
    p_adjusted: Annotated[
        float, "The same after Holm's correction over the pairs of this group and condition."
    ]


@dataclass(frozen=True)
class SeriesLead:
    """A series among the others of its group."""

    group: Annotated[str | None, "Its group in `systems` and `pairs`. Null if it stands alone."]
    lead: Annotated[
        Number,
        "The mean `asymmetry` of its pairs, counted as negative where it follows. Conditions are "
        "weighted by their samples.",
    ]


@dataclass(frozen=True)
class InputMultichannel:
    """All the groups of an input, or those of its brain channels if it has any."""

    p_multichannel: Annotated[
        Number, "p-value against all of them being reversible, at every lag and in every condition."
    ]
    q_multichannel: Annotated[
        Number, "`p_multichannel` after Benjamini-Hochberg correction over all inputs."
    ]
