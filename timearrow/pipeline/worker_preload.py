"""Importing this does what every worker would otherwise do for itself before its first task."""

import distributed.nanny  # noqa: F401
import pandas as pd  # noqa: F401 (Arrow imports it when it first converts a list)
from numba.core.registry import cpu_target

import timearrow.pipeline.tasks  # noqa: F401
from timearrow.analyses.settings import ScoreSettings
from timearrow.pipeline.batch_scorer import BatchScorer

# Imports the analyses. Their kernels wait, since the job may not need them.
BatchScorer(ScoreSettings.parse({}))
cpu_target.target_context.refresh()  # Imports Numba's own library.
