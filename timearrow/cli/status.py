"""`timearrow status`."""

from datetime import UTC, datetime

import click


@click.command()
@click.argument("folder", metavar="DIR")
def status(folder: str) -> None:
    """Say how far the run in DIR is, and what has failed."""
    from timearrow.cli.progress import describe, duration
    from timearrow.cli.summary import failures, summary
    from timearrow.store.lock import is_in_use
    from timearrow.store.results import open_results
    from timearrow.store.run_file import RunFile

    results = open_results(folder, allow_unfinished=True)
    if not results.complete and (stored := RunFile.read(results.folder)) and stored.complete:
        results = open_results(folder)  # Refused, with the name of what it has lost.
    progress = results.run_file.progress
    age = duration(max(0, (datetime.now(UTC) - progress.updated).total_seconds()))
    if results.complete:
        lines = [f"Complete, {age} ago.", *summary(results)]
    elif is_in_use(results.folder):
        lines = [f"Running; last progress {age} ago.", describe(progress)]
    else:
        lines = [
            f"Stopped unfinished; last progress {age} ago. Run the same command again to go on.",
            describe(progress),
        ]
    click.echo("\n".join([*lines, *failures(progress)]))
