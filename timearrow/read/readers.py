"""Chooses the reader for an input."""

import numpy as np
import pyarrow.csv

from timearrow.errors import InputError
from timearrow.read.bids import read_sides
from timearrow.read.edf import read_edf
from timearrow.read.formats import format_of
from timearrow.read.grid import stage
from timearrow.read.inputs import Input
from timearrow.read.source import Source, describe_series
from timearrow.settings.reading import ReadSettings


def open_source(input: Input, settings: ReadSettings, staging: str) -> Source:
    file, names = input.file, None
    try:
        if file is None:
            values = np.atleast_2d(input.data)
        elif format_of(file.name) == "edf":
            return read_edf(file, read_sides(input.sides), settings, staging)
        else:
            with file.open() as stream:
                if format_of(file.name) == "npy":
                    values = np.atleast_2d(np.load(stream))
                else:
                    frame = pyarrow.csv.read_csv(stream).to_pandas().select_dtypes("number")
                    values, names = frame.to_numpy().T, list(frame)
    except (ValueError, EOFError) as error:
        raise InputError(str(error)) from None
    series = describe_series(names or list(map(str, range(len(values)))), values.shape[1])
    return Source(series, stage([values], len(values), staging))
