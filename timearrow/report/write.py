"""`write_report`."""

import os
from collections.abc import Callable

from timearrow.core.errors import SettingsError
from timearrow.core.locations import Location, check_replaceable, locate, write_file
from timearrow.core.wording import without_secrets
from timearrow.report.contents import Contents
from timearrow.report.page import render
from timearrow.store.folder import REPORT_FILE, Folder, FolderError
from timearrow.store.results import Results, open_results


def write_report(
    results: Results | Location,
    out: Location | None = None,
    *,
    figures: Location | None = None,
    workers: int = 1,
    progress: Callable[[int], object] | None = None,
) -> str:
    """Write a run's report as one HTML file that works offline, and return where it is.

    A file that timearrow did not write is never replaced.

    Parameters
    ----------
    results : Results, str or path
        What `run` returned, or its folder.
    out : str or path, optional
        The file or URL to write. By default, `report.html` in the run's folder.
    figures : str or path, optional
        A folder in which to write every figure of every input too, as SVG and as PDF, at the
        width of one or two columns of a journal.
    workers : int, default 1
        Processes that draw those files. With more than one, a script must call this under
        ``if __name__ == "__main__"``.
    progress : callable, optional
        Called with the number of figures that have been written so far.

    Returns
    -------
    str
        The page's path or URL.

    Examples
    --------
    >>> write_report("results", figures="figures")  # doctest: +SKIP
    """
    if out is not None and not os.fspath(out).lower().endswith((".html", ".htm")):
        raise SettingsError(f"out: name a file that ends in .html, but got {os.fspath(out)!r}")
    if workers < 1:
        raise SettingsError(f"workers: give 1 or more, but got {workers}")
    results = open_results(results)
    path = f"{results.folder.url}/{REPORT_FILE}" if out is None else Folder.at(out).url
    check_replaceable(path)
    if figures is not None:
        _check_figures_folder(figures, results)

    contents = Contents(results)
    page = render(contents).encode(errors="replace")
    if out is not None:
        write_file(out, page)
    else:
        try:
            results.write_derived(REPORT_FILE, page)
        except FolderError as error:
            hint = ". Choose a place with --out" * str(error).startswith("cannot write")
            raise FolderError(f"{error}{hint}") from None
    if figures is not None:
        # Imported here, so that the page alone does not wait for Matplotlib's file formats.
        from timearrow.report.files import write_figures

        for count in write_figures(contents.every_figure(), figures, workers):
            if progress:
                progress(count)
    return without_secrets(path)


def _check_figures_folder(figures: Location, results: Results) -> None:
    folder = Folder.at(figures)
    store, path = locate(folder.url)
    if folder.is_local and store.isfile(path):
        raise SettingsError(f"figures: name a folder, but {folder} is a file")
    for table in results.run_file.tables:
        # Any other file among a table's parts stops pandas from reading it.
        if f"{folder.url}/".startswith(f"{results.folder.url}/{table}/"):
            raise SettingsError(f"figures: {folder} is for the table `{table}`; choose another")
