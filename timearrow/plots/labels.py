"""Names and numbers as a figure shows them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

_PARTS = re.compile(r"[^_/]*[_/]|[^_/]+")


def shortened(name: object, most: int = 40) -> str:
    """A name on one line. A long one loses its middle, since names tend to differ at the ends."""
    text = str(name)
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def distinct_labels(names: Iterable[object], most: int = 32) -> list[str]:
    """Short labels that differ wherever the names do.

    Long names first lose the parts that all of them share, such as a BIDS study's `ses-01_`. Any
    that would then look alike if cut to `most` letters are left longer.
    """
    texts = [str(name) for name in names]
    unique = list(dict.fromkeys(texts))
    is_long = max(map(len, unique), default=0) > most
    kept = _without_shared_parts(unique) if is_long and len(unique) > 1 else unique
    labels = [shortened(text, most) for text in kept]
    uses = Counter(labels)
    if len(uses) < len(labels):
        labels = [
            label if uses[label] == 1 else shortened(text, len(text))
            for label, text in zip(labels, kept, strict=True)
        ]
    label_of = dict(zip(unique, labels, strict=True))
    return [label_of[text] for text in texts]


def _without_shared_parts(names: Sequence[str]) -> Sequence[str]:
    parts = [_PARTS.findall(name) for name in names]
    shared = set(parts[0]).intersection(*parts[1:])
    rests = ["".join(part for part in own if part not in shared).strip("_/") for own in parts]
    return rests if all(rests) and len(set(rests)) == len(names) else names


def number(value: float, digits: int = 3) -> str:
    """The value as text, with a true minus sign, and an exponent only if very small or large."""
    rounded = float(f"{value:.{digits}g}")
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{rounded:z.12g}").replace("-", "\N{MINUS SIGN}")


def with_interval(value: float, low: float, high: float) -> str:
    return number(value) + (f" ({number(low)} to {number(high)})" if low <= high else "")
