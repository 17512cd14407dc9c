"""Names for figures' files, which the page's buttons and `--figures` both use."""

import re
from collections.abc import Iterable, Iterator, Mapping
from posixpath import splitext

from timearrow.report.figures import Figure

# In bytes, for an input's name and for a figure's. Most file systems allow 255 for the whole.
_LONGEST_PART = 110


def file_name(text: str) -> str:
    """Text that is safe as part of a name on any system. A long one keeps its end."""
    safe = re.sub(r"[^\w.+=-]+", "_", text).encode(errors="ignore")[-_LONGEST_PART:]
    return safe.decode(errors="ignore").strip("._-") or "unnamed"


def prefixes(names: Mapping[str, str]) -> dict[str, str]:
    """For each input, how its files' names begin. It keeps an extension only to tell two apart."""
    stems = {source: splitext(name)[0] for source, name in names.items()}
    are_distinct = len(set(stems.values())) == len(stems)
    chosen = distinct(map(file_name, (stems if are_distinct else names).values()), set())
    return dict(zip(names, chosen, strict=True))


def figure_name(prefix: str, figure: Figure) -> str:
    return "_".join(filter(None, (prefix, file_name(figure.name))))


def distinct(names: Iterable[str], used: set[str]) -> Iterator[str]:
    """The names, numbered where taken. Case is ignored, as some file systems ignore it."""
    for name in names:
        chosen, number = name, 1
        while chosen.casefold() in used:
            number += 1
            chosen = f"{name}-{number}"
        used.add(chosen.casefold())
        yield chosen
