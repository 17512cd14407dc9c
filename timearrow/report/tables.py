"""The page's tables. A number's cell carries its value, by which it is sorted and saved."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from timearrow.analyses.result import WHY_UNSCORED
from timearrow.core.arrays import Columns
from timearrow.core.columns import LEVEL
from timearrow.plots.data import take

POOLED_COLUMNS = (
    *("source", "windows", "scored", "p_irreversible", "q_irreversible", "set_aside"),
    *("irreversibility", "irreversibility_low", "irreversibility_high"),
    *("direction", "reason", "score", "p_direction", "arrow", "arrow_low", "arrow_high"),
    *("trending", "band_limited", "mains_hum", "probability_model", "direction_model"),
)
Statuses = Mapping[tuple[str, str | None], Iterable[str]]
"""The statuses of each unscored series' windows. A whole input's are under the series None."""

_CAUTIONS = {"trending": "trend", "band_limited": "low-pass", "mains_hum": "hum"}


class Column(NamedTuple):
    title: str
    kind: str
    """`name`, `text` or `prose`. For numbers, what a first click puts first: `least` or `most`."""
    cells: Sequence[str]
    """As HTML."""
    hint: str = ""


class Table(NamedTuple):
    name: str
    """The name of the file that it is saved as."""
    title: str
    columns: Sequence[Column]

    @classmethod
    def of(cls, name: str, title: str, columns: Iterable[Column | None]) -> "Table":
        return cls(name, title, [column for column in columns if column])

    @property
    def length(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    @property
    def body(self) -> Markup:
        """Joined here, since a template takes ten times as long."""
        rows = zip(*(column.cells for column in self.columns), strict=True)
        return Markup("\n".join(f"<tr>{''.join(cells)}</tr>" for cells in rows))


def texts(title: str, values: Iterable[Any], kind: str = "text", hint: str = "") -> Column | None:
    """None if no row has a value, as for `numbers`."""
    words = ["" if value is None or value != value else str(value) for value in values]
    cells = [f'<td class="{kind}">{escape(word)}</td>' for word in words]
    return Column(title, kind, cells, hint) if any(words) else None


def numbers(title: str, values: Any, form: str = "z.2g", hint: str = "") -> Column | None:
    return _numbers(title, "most", values, form, hint, -np.inf)


def p_values(title: str, values: Any, hint: str = "", *, final: bool = False) -> Column | None:
    """The `final` ones, which need no further correction, are bold where they are significant."""
    return _numbers(title, "least", values, ".2g", hint, LEVEL if final else -np.inf)


def _numbers(
    title: str, kind: str, values: Any, form: str, hint: str, bold: float
) -> Column | None:
    if values is None or np.isnan(values := np.asarray(values, float)).all():
        return None
    cells = [
        f'<td{" class=strong" * (x <= bold)} data-value="{x:.7g}">{x:{form}}</td>'
        if x == x
        else "<td></td>"
        for x in values.tolist()
    ]
    return Column(title, kind, cells, hint)


def interval(title: str, rows: Columns, name: str, hint: str = "") -> Iterator[Column | None]:
    yield numbers(title, rows[name], hint=hint)
    yield numbers("95% from", rows[f"{name}_low"], hint="The lower end of its 95% interval")
    yield numbers("95% to", rows[f"{name}_high"], hint="The upper end of its 95% interval")


def inputs(sources: Iterable[str], names: Mapping[str, str], shown: Mapping[str, int]) -> Column:
    """Each name links to its recording's figures, if they are `shown` under a number."""
    cells = []
    for source in sources:
        name = escape(names[source])
        link = f'<a href="#recording-{shown[source]}">{name}</a>' if source in shown else name
        cells.append(f'<td class="name">{link}</td>')
    return Column("Input", "name", cells)


def strongest(rows: Columns, most: int) -> Columns:
    """The rows of `series` or of `sources` with the least p-values, in that order."""
    return take(rows, np.lexsort([rows["p_direction"], rows["p_irreversible"]])[:most])


def pooled(rows: Columns, statuses: Statuses) -> Iterator[Column | None]:
    """The results in rows of `series` or of `sources`."""
    yield p_values("p", rows["p_irreversible"], "Against looking the same in both directions")
    yield p_values("q", rows["q_irreversible"], "p, corrected over all rows", final=True)
    yield from interval("Effect size", rows, "irreversibility", "Near 0 for a reversible process")
    between = "Against there being no arrow between the channels, corrected over all inputs"
    yield p_values("q between channels", rows.get("q_multichannel"), between, final=True)
    yield numbers("Lead", rows.get("lead"), "z.3f", "Positive if it leads the other channels")
    yield _directions(rows)
    yield numbers("z", rows["score"], "z.1f", "The direction score. Positive is forward")
    model = "The model's probability that it runs forward. It is not a test"
    yield numbers("Model", rows["probability_model"], ".3f", model)
    yield numbers("Scored", rows["scored"], ",.0f", "Windows with scores")
    yield texts(
        "Notes", _notes(rows, statuses), hint="What half its windows show, or why it has no scores"
    )


def _directions(rows: Columns) -> Column | None:
    cells = []
    for way, reason, scored in zip(rows["direction"], rows["reason"], rows["scored"], strict=True):
        why = f": {reason.replace('_', ' ')}" if reason not in (None, "weak_evidence") else ""
        text = escape(f"{way}{why}") if way and scored else ""
        cells.append(f'<td class="text {escape(way or "")}">{text}</td>')
    return Column("Direction", "text", cells) if any(rows["direction"]) else None


def _notes(rows: Columns, statuses: Statuses) -> Iterator[str]:
    scored = rows["scored"]
    flags = {words: 2 * rows[name] >= scored for name, words in _CAUTIONS.items()}
    for at, (source, count, windows) in enumerate(
        zip(rows["source"], scored, rows["windows"], strict=True)
    ):
        if "error" in rows and rows["error"][at]:
            yield f"failed: {rows['error'][at][:300]}"
        elif not count:
            key = source, rows["series"][at] if "series" in rows else None
            reasons = [WHY_UNSCORED[status] for status in sorted(statuses.get(key, ()))]
            yield f"not scored: {'; '.join(reasons).replace('`', '') or 'it gave no window'}"
        else:
            aside = rows["set_aside"][at]
            notes = [words for words, flagged in flags.items() if flagged[at]]
            if aside:
                notes = [f"{aside} set aside", *(note for note in notes if note not in aside)]
            yield ", ".join(notes + [f"{windows - count:,.0f} unscored"] * bool(windows > count))
