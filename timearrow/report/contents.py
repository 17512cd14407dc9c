"""Everything that a report shows, for the page and for the files alike."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from timearrow.core.limits import MAX_GROUP_CHANNELS
from timearrow.plots.heatmap import MOST_CELLS
from timearrow.report import reading, recordings
from timearrow.report.figures import Figure, Panels
from timearrow.report.file_names import prefixes
from timearrow.report.overview import Overview
from timearrow.report.study import Study
from timearrow.store.results import Results

# For the files, each recording is read in full. One pass takes about this many cells and pairs.
_VALUES_A_PASS = 5_000_000


class Contents:
    def __init__(self, results: Results) -> None:
        self.results, self.overview = results, Overview(results)
        self.scored = reading.in_order_of_name(self.overview.sources, self.overview.names)
        """The inputs that have figures."""
        self.prefixes = prefixes({source: self.overview.names[source] for source in self.scored})
        self.recordings = reading.read_recordings(results, reading.for_the_page(self.scored))
        """The recordings that the page shows."""
        self.study = Study(results, len(self.overview.metadata["subject"]), self.recordings)

    @cached_property
    def sections(self) -> dict[str, list[Panels]]:
        """The figures of the whole folder."""
        return self.overview.panels()

    def every_figure(self) -> Iterator[tuple[str, Figure]]:
        """Each figure with its input's prefix. Unlike the page, this leaves out no input."""
        compared = [panels for each in self.study.comparisons for panels in each.panels()]
        for panels in (
            self.study.first_screen,
            compared,
            self.study.averages,
            *self.sections.values(),
        ):
            yield from _figures("", panels)
        channels = min(
            int(np.nanmax(self.overview.sources["series_count"], initial=0)), MAX_GROUP_CHANNELS
        )
        at_once = _VALUES_A_PASS // (MOST_CELLS + reading.MOST_MATRICES * channels**2 // 2)
        for first in range(0, len(self.scored), at_once):
            sources = self.scored[first : first + at_once]
            for recording in reading.read_recordings(self.results, sources, for_page=False):
                yield from _figures(
                    self.prefixes[recording.source], recordings.panels_of(recording)
                )


def _figures(prefix: str, panels: Iterable[Panels]) -> Iterator[tuple[str, Figure]]:
    return ((prefix, figure) for each in panels for figure in each.figures)
