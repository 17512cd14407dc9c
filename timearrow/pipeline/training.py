"""`train`: the workers read the windows and compute their features, and the driver fits a model."""

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from timearrow.analyses.model.methods import recipes_for
from timearrow.analyses.model.model import Model
from timearrow.analyses.model.model_file import check_destination
from timearrow.analyses.model.timing import timing_of_places, timing_of_rows
from timearrow.analyses.model.train_settings import TrainSettings
from timearrow.analyses.model.training import learn
from timearrow.analyses.model.windows import as_batch
from timearrow.core.errors import SettingsError
from timearrow.core.settings import takes_options
from timearrow.pipeline.examples import ExampleCollector
from timearrow.pipeline.settings import RunSettings
from timearrow.pipeline.workers import Workers
from timearrow.store.run_file import Progress

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger(__name__)


@takes_options(TrainSettings)
def train(
    inputs: Any,
    out: str | os.PathLike[str] | None = None,
    *,
    moments: ArrayLike | None = None,
    recordings: ArrayLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    client: "Client | None" = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    **options: Any,
) -> Model:
    """Learn the direction of time from series known to run forward, and save the model to `out`.

    Parameters
    ----------
    inputs : a 2-D array with a window a row, a list of windows, or whatever `run` takes
    out : path or URL, optional
        The model's file.
    moments, recordings : array_like, optional
        Rows carry no times, so label them if they are related. Rows with equal `moments`, such as
        simultaneous channels, stay in one fold, and each of the `recordings` is left out in turn.
    workers, scheduler, client, on_progress
        As for `run`.
    **options
        `help()` explains each, as does docs/reference.md.

    Returns
    -------
    Model
        Its `report` has the cross-validated accuracy.

    Examples
    --------
    >>> model = train("monday.edf", "model.json", window=500)  # doctest: +SKIP

    References
    ----------
    Peters (2008). Asymmetries of time series under inverting their direction. Diploma thesis,
    University of Heidelberg.
    """
    settings = TrainSettings.parse(options)
    placement = RunSettings.parse({"workers": workers, "scheduler": scheduler})
    if out is not None:
        check_destination(out)
    if isinstance(inputs, np.ndarray) and inputs.ndim == 2 and settings.cutting:
        settings = TrainSettings.parse({"layout": "rows"} | options)
    with ExitStack() as cleanup:
        collector = ExampleCollector(
            Workers(placement, client, cleanup), recipes_for(settings), on_progress
        )
        if _are_rows(inputs) and not settings.cutting:
            windows = as_batch(inputs)
            timing = timing_of_rows(len(windows), moments, recordings)
            examples = collector.from_rows(windows)
            timing, rates = timing.take(np.flatnonzero(examples.kept)), []
        elif moments is None and recordings is None:
            examples, places = collector.from_inputs(inputs, settings)
            timing = timing_of_places(places, settings)
            rates = [rate for frame in places for rate in frame["rate"].unique()]
        else:
            raise SettingsError("moments and recordings are for rows that are windows already")
    logger.info("Fitting and cross-validating")
    model = learn(examples, timing, rates, settings)
    for caution in model.report.cautions:
        logger.warning(caution)
    if out is not None:
        model.save(out)
    return model


def _are_rows(inputs: object) -> bool:
    if isinstance(inputs, list | tuple):
        vectors = (np.ndarray, pd.Series, list, tuple)
        return all(isinstance(row, vectors) and getattr(row, "ndim", 1) == 1 for row in inputs)
    if isinstance(inputs, pd.DataFrame):
        return isinstance(inputs.columns, pd.RangeIndex)  # Named columns are series, as in `run`.
    return isinstance(inputs, np.ndarray) and inputs.ndim == 2
