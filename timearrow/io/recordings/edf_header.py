"""The header of an EDF, EDF+ or BDF file (Kemp et al. 1992; Kemp and Olivan 2003)."""

import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, pairwise

from timearrow.core.errors import InputError
from timearrow.io.files import File

_BLOCK = 256
_SIGNAL_FIELDS = {
    "label": 16,
    "transducer": 80,
    "unit": 8,
    "physical minimum": 8,
    "physical maximum": 8,
    "digital minimum": 8,
    "digital maximum": 8,
    "filter": 80,
    "number of samples": 8,
}
_NUMBER_FIELDS = [name for name in _SIGNAL_FIELDS if name.endswith(("mum", "samples"))]


@dataclass(frozen=True)
class Signal:
    label: str
    unit: str
    filter: str
    samples: int
    """In each record."""
    at: int
    """Its first byte in a record."""
    gain: float
    zero: float

    @property
    def holds_annotations(self) -> bool:
        return self.label.lower() in ("edf annotations", "bdf annotations")

    @property
    def is_biosemi_status(self) -> bool:
        """Other writers stretch a Status channel over all 24 bits, which then mean nothing."""
        is_unscaled = self.unit == "Boolean" or math.isclose(self.gain, 1, rel_tol=1e-3)
        return self.label == "Status" and self.samples > 0 and is_unscaled


@dataclass(frozen=True)
class Header:
    size: int
    """Bytes in the header."""
    width: int
    """Bytes in a sample."""
    records: int
    duration: float
    """Seconds in a record."""
    discontinuous: bool
    start: str
    signals: list[Signal]

    def began(self, first_onset: float) -> datetime | None:
        try:
            day, month, year, hour, minute, second = map(int, re.findall(r"\d+", self.start))
            year += 1900 if year >= 85 else 2000
            start = datetime(year, month, day, hour, minute, second)
            return start + timedelta(seconds=first_onset)
        except (ValueError, OverflowError):  # anonymised files often have no valid date
            return None


def read_header(file: File) -> Header:
    with file.open() as stream:
        fixed = stream.read(_BLOCK).decode("latin-1")
        is_bdf = fixed[1:8] == "BIOSEMI"
        if len(fixed) < _BLOCK or not (is_bdf or fixed[:8].strip(" \0") == "0"):
            raise InputError("it does not begin with an EDF or BDF header")
        count = int(_number(fixed[252:256], "number of signals"))
        body = stream.read(_BLOCK * max(count, 0)).decode("latin-1")
    if count <= 0 or len(body) < _BLOCK * count:
        raise InputError("its EDF header is cut off, or lists no signals")
    edges = accumulate((size * count for size in _SIGNAL_FIELDS.values()), initial=0)
    columns = [
        [body[at : at + size].strip(" \0") for at in range(start, stop, size)]
        for (start, stop), size in zip(pairwise(edges), _SIGNAL_FIELDS.values(), strict=True)
    ]
    width, signals, at = 3 if is_bdf else 2, [], 0
    for index, fields in enumerate(zip(*columns, strict=True)):
        signals.append(_signal(fields, index, at))
        at += signals[-1].samples * width
    return Header(
        _BLOCK * (count + 1),
        width,
        int(_number(fixed[236:244], "number of records")),
        _number(fixed[244:252], "record duration"),
        fixed[193:197] == "DF+D",
        f"{fixed[168:176]} {fixed[176:184]}",
        signals,
    )


def _signal(fields: tuple[str, ...], index: int, at: int) -> Signal:
    label, _, unit, *limits, declared_filter, count = fields
    label = label or f"signal {index + 1}"
    low, high, digital_low, digital_high, samples = (
        _number(text, f"{name} of {label!r}")
        for name, text in zip(_NUMBER_FIELDS, (*limits, count), strict=True)
    )
    if samples < 0:
        raise InputError(f"its EDF header gives {label!r} {samples:g} samples in a record")
    # Without a calibration the digital values serve, since no score depends on scale.
    gain = (high - low) / (digital_high - digital_low) if digital_high != digital_low else 0
    zero = low - gain * digital_low if gain else 0
    return Signal(label, unit, declared_filter, int(samples), at, gain or 1.0, zero)


def _number(text: str, name: str) -> float:
    try:
        if math.isfinite(number := float(text.strip(" \0").replace(",", "."))):
            return number
    except ValueError:
        pass
    raise InputError(f"its EDF header has {text.strip()!r} where the {name} should be")
