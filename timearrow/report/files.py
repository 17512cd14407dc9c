"""Writes figures as SVG and PDF files, named after their inputs."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from itertools import count, islice
from multiprocessing import get_context
from posixpath import splitext

from timearrow.core.locations import Location, check_replaceable, write_file
from timearrow.plots.drawing import FORMATS, as_files
from timearrow.report.figures import Figure

# In bytes, for an input's name and for a figure's. Most file systems allow 255 for the whole.
_LONGEST_PART = 110
# Enough to keep the workers busy, and few enough to hold in memory.
_AT_ONCE = 64


def file_name(text: str) -> str:
    """Text that is safe as part of a name on any system. A long one keeps its end."""
    safe = re.sub(r"[^\w.+=-]+", "_", text).encode(errors="ignore")[-_LONGEST_PART:]
    return safe.decode(errors="ignore").strip("._-") or "unnamed"


def prefixes(names: Mapping[str, str]) -> dict[str, str]:
    """For each input, how its files' names begin. It keeps an extension only to tell two apart."""
    stems = {source: splitext(name)[0] for source, name in names.items()}
    are_distinct = len(set(stems.values())) == len(stems)
    chosen = _distinct(map(file_name, (stems if are_distinct else names).values()), set())
    return dict(zip(names, chosen, strict=True))


def figure_name(prefix: str, figure: Figure) -> str:
    return "_".join(filter(None, (prefix, file_name(figure.name))))


def write_figures(
    figures: Iterable[tuple[str, Figure]], folder: Location, workers: int
) -> Iterator[int]:
    """Each figure comes with its input's prefix, or with none. Counts them as they are written."""
    waiting, used, written = iter(figures), set[str](), count(1)
    with ExitStack() as stack:
        pool = None
        while batch := list(islice(waiting, _AT_ONCE)):
            names = _distinct((figure_name(*each) for each in batch), used)
            paths = [f"{os.fspath(folder).rstrip('/')}/{name}" for name in names]
            for path in paths:
                for extension in FORMATS:
                    check_replaceable(f"{path}.{extension}")
            if pool is None and workers > 1 and len(batch) == _AT_ONCE:
                pool = stack.enter_context(ProcessPoolExecutor(workers, get_context("spawn")))
            charts = [figure.chart for _, figure in batch]
            drawn = pool.map(as_files, charts) if pool else map(as_files, charts)
            for path, contents in zip(paths, drawn, strict=True):
                for extension, content in zip(FORMATS, contents, strict=True):
                    write_file(f"{path}.{extension}", content)
                yield next(written)


def _distinct(names: Iterable[str], used: set[str]) -> Iterator[str]:
    """The names, numbered where taken. Case is ignored, as some file systems ignore it."""
    for name in names:
        chosen, number = name, 1
        while chosen.casefold() in used:
            number += 1
            chosen = f"{name}-{number}"
        used.add(chosen.casefold())
        yield chosen
