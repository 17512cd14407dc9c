"""The time scales and the features of the test."""

SCALES = (1, 2, 4, 8, 16)
# In the order in which the kernel fills them. "Growth" is the change in step size.
FEATURES = (
    "step_skew",
    "growth_by_persistence",
    "growth_by_level",
    "growth_by_extremeness",
    "residual_by_extremeness",
    "residual_size_by_level",
    "residual_size_by_extremeness",
    "witness",
)
WITNESS = FEATURES.index("witness")
