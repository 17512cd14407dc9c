"""The table inside a JSON or JSON Lines file."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from timearrow.core.errors import InputError
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.core.wording import listing
from timearrow.io.files import File
from timearrow.io.limits import MAX_JSON_CHARACTERS
from timearrow.io.lines import open_text
from timearrow.io.settings import ReadSettings
from timearrow.io.staging.scratch import Scratch
from timearrow.io.tables.frames import read_frame
from timearrow.io.tables.table import Table
from timearrow.io.tables.typed import DATA, kind_of

_BETWEEN_LINES = {f"{end},\n": re.compile(rf"\{end}\s*\n(?=[\[{{])") for end in "]}"}


def read_json(file: File, settings: ReadSettings, scratch: Scratch) -> Table:
    with open_text(file, settings.encoding) as stream:
        text = stream.read(MAX_JSON_CHARACTERS)
    if len(text) == MAX_JSON_CHARACTERS:
        raise InputError(f"JSON is read up to {len(text):,} characters; save it as CSV or Parquet")
    for separator, pattern in _BETWEEN_LINES.items():  # JSON Lines lack only commas and brackets
        text = pattern.sub(separator, text)
    try:
        parts = json.loads(f"[{text}]")
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"it is not valid JSON: {str(error).partition(' column')[0]}") from None
    document = parts[0] if len(parts) == 1 else parts
    found = {at: rows for at, rows in _arrays(document, "") if at.startswith(settings.sheet or "")}
    least = min(max(map(len, found.values()), default=0), MIN_WINDOW_POINTS)
    found = {path: rows for path, rows in found.items() if len(rows) >= least}
    if not found:
        raise InputError("found no array of numbers or of records in this JSON file")
    is_ragged = len(set(map(len, found.values()))) > 1
    if len(found) > 1 and (is_ragged or any(rows.ndim > 1 for rows in found.values())):
        raise InputError(f"this JSON file has tables at {listing([*found])}; choose with --sheet")
    table = read_frame(pd.concat(found.values(), axis=1), scratch)
    table.unnamed |= {name for name in table.names if name.startswith("column ")}
    table.details.append(f"Read as JSON, from {listing([path or '/' for path in found])}.")
    return table


def _arrays(node: Any, path: str) -> Iterator[tuple[str, pd.DataFrame | pd.Series]]:
    """Each list of values, records or rows, and each object that is keyed by time."""
    if isinstance(node, dict) and {"columns", "data"} <= node.keys():  # pandas' "split"
        yield path, pd.DataFrame(node["data"], node.get("index"), node["columns"])
    elif isinstance(node, dict | list) and node:
        keys = [*node] if isinstance(node, dict) else None
        items = [*node.values()] if isinstance(node, dict) else node
        is_rows = keys is None or all(kind_of(key) in DATA for key in keys[:20])
        if not is_rows or (len(items) < MIN_WINDOW_POINTS and isinstance(items[0], dict | list)):
            for key, item in zip(keys or range(len(items)), items, strict=True):
                yield from _arrays(item, f"{path}/{key}")
        elif isinstance(items[0], dict):
            fields = chain.from_iterable(map(dict.values, items))  # flattening is slow
            is_flat = {*map(type, items)} == {dict} and dict not in map(type, fields)
            rows = pd.DataFrame(items) if is_flat else pd.json_normalize(items, sep="/")
            yield path, rows.set_axis(keys or range(len(items)))
        elif isinstance(items[0], list):
            yield path, pd.DataFrame(items, keys).rename(columns=lambda i: f"column {i + 1}")
        else:
            yield path, pd.Series(items, keys, name=path.rpartition("/")[2] or "value")
