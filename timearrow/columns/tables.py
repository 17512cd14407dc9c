"""The schemas of an output folder's three tables."""

import pyarrow as pa

from timearrow.columns.places import Place, SeriesFacts
from timearrow.columns.schema import schema_of
from timearrow.columns.scores import Result
from timearrow.columns.totals import Adjusted, Pooled, SourceFacts, Totals

WINDOWS_SCHEMA = schema_of(Place, Result)
# The count of `windows` is both a fact of reading and a total, and is stored as the total.
SERIES_SCHEMA = pa.schema(
    [
        *(field for field in schema_of(SeriesFacts) if field.name != "windows"),
        *schema_of(Totals, Pooled, Adjusted),
    ]
)
SOURCES_SCHEMA = schema_of(SourceFacts, Totals, Pooled, Adjusted)
