"""`timearrow compare`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from timearrow.cli.options import options_from
from timearrow.comparing.settings import CompareSettings
from timearrow.core.columns import LEVEL
from timearrow.core.wording import listing

if TYPE_CHECKING:
    from timearrow.comparing.comparison import Comparison


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("a")
@click.argument("b")
@options_from(CompareSettings)
def compare(folder: str, a: str, b: str, **options: Any) -> None:
    """Test whether conditions A and B differ in the results in DIR.

    A and B are conditions from --events, BIDS tasks, sessions or runs, labels, or the names of
    inputs. They may be globs. The table is written to DIR/comparisons.

    \b
    Examples:
      timearrow compare results rest task
      timearrow compare results eyesopen eyesclosed --unit subject
      timearrow compare results '*_before.edf' '*_after.edf' --measure irreversibility
    """
    from timearrow.comparing.comparison import compare as compare_conditions

    click.echo("\n".join(_describe(compare_conditions(folder, a, b, **options))))


def _describe(comparison: "Comparison") -> Iterator[str]:
    first = comparison.overall.iloc[0]
    within = f", exchanged within each {first.within}" if isinstance(first.within, str) else ""
    yield (
        f"The unit is the {comparison.unit}: {first.count_a:,} of {first.a} against "
        f"{first.count_b:,} of {first.b}{within}."
    )
    yield from comparison.notes
    # Labellings often come in mirrored pairs, which give the same statistic.
    if first.permutations * LEVEL < 2:
        yield (
            f"With only {first.permutations} labellings, even a large difference may not reach "
            f"p = {LEVEL}."
        )
    for measure, rows in comparison.table.groupby("measure", sort=False):
        overall, channels = rows.iloc[0], rows.iloc[1:]
        verdict = "differs" if overall.p_value <= LEVEL else "shows no clear difference"
        yield (
            f"{measure} {verdict}: {overall.mean_a:.3g} against {overall.mean_b:.3g}, "
            f"p = {overall.p_value:.2g}."
        )
        if len(channels):
            found = channels[channels["p_adjusted"] <= LEVEL].sort_values("p_adjusted")["series"]
            names = f": {listing(found.tolist())}" if len(found) else "."
            yield f"  {len(found):,} of {len(channels):,} channels differ after correction{names}"
    yield f"Wrote {comparison.path}"
