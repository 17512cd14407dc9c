"""Phrases that the messages of several packages share."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence


def listing(names: Sequence[object], most: int = 8) -> str:
    """The first few names, for a message."""
    shown = ", ".join(map(repr, map(str, names[:most])))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def prose_list(items: Iterable[object], link: str = "and", most: int = 12) -> str:
    """Such as "a, b and c", for running text."""
    *first, last = map(str, items)
    if len(first) >= most:
        first, last = first[:most], f"{len(first) + 1 - most:,} more"
    return f"{', '.join(first)} {link} {last}" if first else last


def extents_in_words(extents: Sequence[int | str]) -> str:
    """Such as "1, 2 and 4 samples" or "4 s"."""
    if all(isinstance(extent, int) for extent in extents):
        unit = "sample" if list(extents) == [1] else "samples"
        return f"{prose_list(f'{extent:,}' for extent in extents)} {unit}"
    return prose_list(
        re.sub(r"(?<=\d)(?=[a-z]+$)", " ", x) if isinstance(x, str) else count_of(x, "sample")
        for x in extents
    )


def rate_in_words(rate: float) -> str:
    """Such as "250 Hz" or "one sample every day"."""
    if rate >= 1:
        return f"{rate:,.5g} Hz"
    units = {"year": 31_557_600, "month": 2_629_800, "day": 86_400, "hour": 3_600, "minute": 60}
    unit = next((name for name, seconds in units.items() if rate * seconds < 1.03), "second")
    steps = f"{1 / (rate * units.get(unit, 1)):.2g}" if unit in ("year", "month") else None
    steps = steps or f"{1 / (rate * units.get(unit, 1)):.3g}"
    return f"one sample every {unit if steps == '1' else f'{steps} {unit}s'}"


def count_of(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def share_of(part: int, whole: int) -> str:
    """A whole percentage, which is rounded neither to none nor to all."""
    text = f"{part / max(whole, 1):.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < part < whole else text


def natural_key(name: str) -> str:
    """For sorting, so that part.2 comes before part.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def short_names(sources: Iterable[str]) -> dict[str, str]:
    """Each input's file name, after as many of its folders as tell it from all the others."""
    names: dict[str, str] = {}
    alike, depth = {source: source.split("/") for source in sources}, 1
    while alike:
        tails = {source: "/".join(steps[-depth:]) for source, steps in alike.items()}
        counts = Counter(tails.values())
        names |= tails
        alike = {source: steps for source, steps in alike.items() if counts[tails[source]] > 1}
        depth += 1
    return names


def first_and_more(sources: Sequence[str], names: Mapping[str, str] | None = None) -> str:
    """The first input's short name and a count of the rest. `names` are the whole folder's."""
    first = (names or short_names(sources))[sources[0]]
    return first + (f" and {len(sources) - 1:,} more" if len(sources) > 1 else "")


def without_secrets(text: str) -> str:
    """The text with the passwords and queries of its URLs left out.

    Any value in a query may be a secret. Only on the web is a ? with no = after it sure to begin a
    query: elsewhere it may be a glob.
    """
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    text = re.sub(r"(https?://[^\s?]+)\?[^\s'\"]*", r"\1", text)
    return re.sub(r"(://[^\s?]+)\?[^\s'\"]*=[^\s'\"]*", r"\1", text)
