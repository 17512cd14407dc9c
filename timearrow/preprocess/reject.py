"""`--reject`: the largest peak-to-peak size that a window of each series may have."""

import re
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.channels.types import pooled_into_input
from timearrow.preprocess.settings import size_and_unit

_PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
_PREFIXED = re.compile(r"([munpf]?)(v|t)")
_SPELLED_OUT = {
    "\N{GREEK SMALL LETTER MU}": "u",
    "micro": "u",
    "milli": "m",
    "volts": "v",
    "volt": "v",
}


def size_limits(series: pa.RecordBatch, size: str | None) -> Floats:
    """Each series' limit in its own unit. If there are brain channels, only they have one."""
    if size is None:
        return np.full(len(series), np.inf)
    number, unit = size_and_unit(size)
    limits = np.where(pooled_into_input(series["type"]), number, np.inf)
    if unit is None:
        return limits
    units = series["unit"].fill_null("").dictionary_encode()
    names = units.dictionary.to_pylist()
    limits *= np.array([_conversion(unit, name) for name in names])[units.indices]
    if np.isinf(limits).all():
        found = f"its units are {listing(names)}" if any(names) else "it states no unit"
        raise InputError(f"--reject is in {unit}, but {found}; give a number in the input's unit")
    return limits


def _conversion(given: str, own: str) -> float:
    """The factor from the given unit to the series' own, or infinity if they are unrelated."""
    (factor, base), (own_factor, own_base) = _in_base_unit(given), _in_base_unit(own)
    return factor / own_factor if base == own_base else np.inf


def _in_base_unit(unit: str) -> tuple[float, str]:
    unit = normalize("NFKC", unit).strip().lower()
    for word, symbol in _SPELLED_OUT.items():
        unit = unit.replace(word, symbol)
    match = _PREFIXED.fullmatch(unit)
    return (_PREFIXES[match[1]], match[2]) if match else (1.0, unit)
