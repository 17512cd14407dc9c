"""The few lines that say what a folder holds."""

from collections.abc import Iterator

from timearrow.analyses.answer import answer
from timearrow.cli.progress import duration
from timearrow.core.folder_names import SOURCES
from timearrow.core.wording import count_of, first_and_more, short_names
from timearrow.pipeline.errors import name_and_error
from timearrow.store.results import Results
from timearrow.store.run_file import Progress

_MOST_LISTED = 5


def summary(results: Results) -> Iterator[str]:
    progress, counts = results.run_file.progress, results.counts
    elapsed = duration((progress.updated - progress.started).total_seconds())
    kept = f", and kept {progress.windows_kept:,} from before" if progress.windows_kept else ""
    yield from answer(results)
    yield f"Wrote {count_of(progress.windows_scored, 'window')} in {elapsed}{kept}."
    yield (
        f"{results.folder} holds {count_of(counts['windows'], 'window')} of "
        f"{counts['series']:,} series from {count_of(counts['sources'], 'input')}."
    )
    if counts["windows"]:
        yield from (f"  {count:>11,} {kind}" for kind, count in _windows_by_kind(results).items())
    yield from _notes(results)
    yield from results.notices
    if failed := counts["failed_sources"]:
        yield f"{count_of(failed, 'input')} failed; the `sources` table says why."


def failures(progress: Progress) -> Iterator[str]:
    if progress.failures:
        yield f"{count_of(len(progress.failures), 'input')} failed in the latest run:"
        yield from _first_few([name_and_error(*failure) for failure in progress.failures.items()])


def _windows_by_kind(results: Results) -> dict[str, int]:
    counts = results.counts
    kinds = {"scored": counts["scored"]}
    if "direction" in results.methods:
        kinds = {call: counts[call] for call in ("forward", "backward")}
        kinds["undecided"] = counts["scored"] - sum(kinds.values())
    if unscored := counts["windows"] - counts["scored"]:
        kinds["not scored (the `status` column says why)"] = unscored
    return kinds


def _notes(results: Results) -> Iterator[str]:
    if notes := results.notes_on_reading():
        names = short_names(results.read(SOURCES, ["source"])["source"].to_pylist())
        yield "Notes on reading:"
        yield from _first_few(
            [
                f"{first_and_more(sources, names)}: {note}" if len(names) > 1 else note
                for note, sources in notes.items()
            ]
        )


def _first_few(lines: list[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_MOST_LISTED])
    if len(lines) > _MOST_LISTED:
        yield f"  and {len(lines) - _MOST_LISTED:,} more, in the `sources` table"
