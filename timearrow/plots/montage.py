"""Where the electrodes of the 10-20, 10-10 and 10-05 systems lie on a spherical head.

A name gives a row, in steps of 5% of the way from nasion to inion, and a place along that row.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

Point = tuple[float, float]

_ROWS = "N NFp Fp AFp AF AFF F FFC FC FCC C CCP CP CPP P PPO PO POO O OI I"
_STEP = np.radians(9)
# Rows with eight steps from the midline to the ring through Fpz, T7 and Oz, and two more below it.
_FULL_ROWS, _RING = range(3, 18), 8
_OLD_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}
# As in "EEG Fp1-REF", "C3:M2" and "Fc5.". A bipolar pair such as "Fpz-Cz" has no one place.
_LABEL = re.compile(r"(?:eeg[ _.:-]*)?([a-z]+\d*h?)(?:[ _:-]+(?:ref|le|re|avg?|[am][12])+)?[. ]*")
_LEAST_ELECTRODES = 3


def find_electrodes(labels: Iterable[str]) -> dict[str, str]:
    """The standard name of each label that has one. Empty unless the labels are a montage."""
    known = {name.lower(): name for name in positions()}
    words = {label: _word(label) for label in labels}
    found = {label: known[word] for label, word in words.items() if word in known}
    names = set(found.values())
    rows = {name.lower().rstrip("0123456789hz") for name in names}
    # C1 to C32 are the numbered sockets of a cap, and P1 to P3 could be anything.
    unknown = set(words.values()) - known.keys() - rows
    numbered = any(word.rstrip("0123456789") in rows for word in unknown)
    telling = len(rows) > 1 or any(name.endswith("z") for name in names)
    return found if len(names) >= _LEAST_ELECTRODES and telling and not numbered else {}


def _word(label: str) -> str:
    match = _LABEL.fullmatch(str(label).strip().lower())
    return _OLD_NAMES.get(match[1], match[1]) if match else ""


@cache
def positions() -> dict[str, Point]:
    """Each electrode as seen from above with the nose up. The nasion is at (0, 1)."""
    found = {}
    for index, row in enumerate(_ROWS.split()):
        for step, point in enumerate(_right_half(index)):
            x, y = _flattened(point)
            if step == 0:
                found[f"{row}z"] = x, y
                continue
            stem = row.replace("C", "T") if step >= _RING - 1 else row
            even, half = step + step % 2, "h" * (step % 2)
            found[f"{stem}{even - 1}{half}"], found[f"{stem}{even}{half}"] = (-x, y), (x, y)
    return found


def _right_half(row: int) -> Iterator[np.ndarray]:
    """A row's points on the unit sphere, from the midline outward."""
    tilt = 10 - row
    if row not in _FULL_ROWS:
        yield from (_on_sphere(tilt, np.sign(tilt) * step) for step in range(3))
        return
    middle, end = _on_sphere(tilt, 0), _on_sphere(_RING, row)
    # The row is the circle through its middle and both its ends, divided into equal arcs.
    normal = np.cross([1, 0, 0], end - middle)
    centre = normal * (normal @ middle) / (normal @ normal)
    up = middle - centre
    side = np.array([np.linalg.norm(up), 0, 0])
    for angle in np.linspace(0, np.arctan2((end - centre) @ side, (end - centre) @ up), _RING + 1):
        yield centre + np.cos(angle) * up + np.sin(angle) * side
    yield from (_on_sphere(_RING + step, row) for step in (1, 2))


def _on_sphere(from_vertex: float, from_nose: float) -> np.ndarray:
    polar, azimuth = from_vertex * _STEP, from_nose * _STEP
    across = np.sin(polar)
    return np.array([across * np.sin(azimuth), across * np.cos(azimuth), np.cos(polar)])


def _flattened(point: np.ndarray) -> Point:
    """The azimuthal equidistant projection, which keeps distances from the vertex."""
    radius = np.arccos(min(point[2], 1.0)) / (np.pi / 2)
    azimuth = np.arctan2(point[0], point[1])
    return float(radius * np.sin(azimuth)), float(radius * np.cos(azimuth))
