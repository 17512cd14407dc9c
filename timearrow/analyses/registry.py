"""The list of analyses. Its order is that of their columns and of their sentences."""

from timearrow.analyses.base import Analysis
from timearrow.analyses.diagnostics.analysis import Diagnostics
from timearrow.analyses.direction.analysis import Direction
from timearrow.analyses.irreversibility.analysis import Irreversibility
from timearrow.analyses.model.analysis import LearntModel
from timearrow.analyses.multichannel.analysis import Multichannel

ANALYSES: list[Analysis] = [
    Irreversibility(),
    Multichannel(),
    Direction(),
    Diagnostics(),
    LearntModel(),
]
