"""Writes figures as SVG and PDF files, named after their inputs."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import count, islice, product
from multiprocessing import get_context

from timearrow.core.locations import Location, check_replaceable, write_file
from timearrow.plots.chart import Chart
from timearrow.plots.journal import FORMATS, as_files, small_font
from timearrow.report.figures import Figure
from timearrow.report.file_names import distinct, figure_name

# Enough to keep the workers busy, and few enough to hold in memory.
_AT_ONCE = 64


def write_figures(
    figures: Iterable[tuple[str, Figure]], folder: Location, workers: int
) -> Iterator[int]:
    """Each figure comes with its input's prefix, or with none. Counts them as they are written."""
    with ExitStack() as stack:
        draw, pool = partial(as_files, font=stack.enter_context(small_font())), None
        under_way: deque[tuple[str, Callable[[], tuple[bytes, bytes]]]] = deque()
        written = count(1)

        def write_all_but(kept: int) -> Iterator[int]:
            while len(under_way) > kept:
                path, drawn = under_way.popleft()
                for extension, content in zip(FORMATS, drawn(), strict=True):
                    write_file(f"{path}.{extension}", content)
                yield next(written)

        for batch in _batches(figures, folder):
            if pool is None and workers > 1 and len(batch) == _AT_ONCE:
                pool = stack.enter_context(ProcessPoolExecutor(workers, get_context("spawn")))
                stack.callback(pool.shutdown, cancel_futures=True)
            under_way.extend(
                (path, pool.submit(draw, chart).result if pool else partial(draw, chart))
                for path, chart in batch.items()
            )
            # The workers go on with this batch while the next one is read.
            yield from write_all_but(len(batch) if pool else 0)
        yield from write_all_but(0)


def _batches(figures: Iterable[tuple[str, Figure]], folder: Location) -> Iterator[dict[str, Chart]]:
    """Charts by their paths, less the extension. No path of a batch holds a user's own file."""
    waiting, used = iter(figures), set[str]()
    while batch := list(islice(waiting, _AT_ONCE)):
        names = distinct((figure_name(*each) for each in batch), used)
        paths = [f"{os.fspath(folder).rstrip('/')}/{name}" for name in names]
        for path, extension in product(paths, FORMATS):
            check_replaceable(f"{path}.{extension}")
        yield {path: figure.chart for path, (_, figure) in zip(paths, batch, strict=True)}
