"""A few sentences over a small table, for a terminal and for a notebook."""

from collections.abc import Iterable, Sequence
from html import escape

Rows = Iterable[Sequence[str]]
"""In each row, a name and then one value or two."""


def as_text(sentences: Iterable[str], rows: Rows) -> str:
    lines = [f"  {name:<14} " + " ".join(f"{cell:<11}" for cell in cells) for name, *cells in rows]
    return "\n".join(line.rstrip() for line in [*sentences, *lines])


def as_html(sentences: Sequence[str], rows: Rows) -> str:
    def row(name: str, *cells: str) -> str:
        style = f'style="text-align:left" colspan="{2 // len(cells)}"'
        data = "".join(f"<td {style}>{escape(cell)}</td>" for cell in cells)
        return f'<tr><th style="text-align:left">{escape(name)}</th>{data}</tr>'

    first, *rest = map(escape, sentences)
    # The classes keep Jupyter from typesetting a name that has dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{first}</strong></p>'
        f"<p>{'<br>'.join(rest)}</p><table>{''.join(row(*cells) for cells in rows)}</table></div>"
    )
