"""The few lines that say what a folder holds."""

from collections import Counter
from collections.abc import Iterator

from timearrow.analyses.answer import answer, notes_on_reading
from timearrow.cli.progress import duration
from timearrow.core.folder_names import WINDOWS
from timearrow.core.wording import count_of, first_and_more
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
    calls = {
        "forward": counts["forward"],
        "backward": counts["backward"],
        "undecided": counts["scored"] - counts["forward"] - counts["backward"],
    }
    if unscored := counts["windows"] - counts["scored"]:
        calls["not scored (the `status` column says why)"] = unscored
    if counts["windows"]:
        yield from (f"  {count:>11,} {call}" for call, count in calls.items())
    if "model" in results.methods and counts["scored"]:
        yield _model_calls(results)
    yield from _notes(results)
    if failed := counts["failed_sources"]:
        yield f"{count_of(failed, 'input')} failed; the `sources` table says why."


def failures(progress: Progress) -> Iterator[str]:
    if progress.failures:
        yield f"{count_of(len(progress.failures), 'input')} failed in the latest run:"
        yield from _first_few([name_and_error(*failure) for failure in progress.failures.items()])


def _model_calls(results: Results) -> str:
    calls = Counter[str]()
    for part in results.parts(WINDOWS, ["direction_model"]):
        found = part["direction_model"].value_counts().to_pylist()
        calls.update({row["values"]: row["counts"] for row in found})
    return (
        f"The trained model calls {count_of(calls['forward'], 'window')} forward and "
        f"{calls['backward']:,} backward, and leaves {calls['undecided']:,} undecided."
    )


def _notes(results: Results) -> Iterator[str]:
    if notes := notes_on_reading(results):
        several = results.counts["sources"] > 1
        yield "Notes on reading:"
        yield from _first_few(
            [f"{first_and_more(of)}: {note}" if several else note for note, of in notes.items()]
        )


def _first_few(lines: list[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_MOST_LISTED])
    if len(lines) > _MOST_LISTED:
        yield f"  and {len(lines) - _MOST_LISTED:,} more, in the `sources` table"
