"""Text and tables, for a terminal or a notebook. Users' words go through `plain_text`, and are never read as markup."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from html import escape
from io import StringIO

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text


def plain_text(words: object, style: str = "") -> Text:
    """Text in which control characters are shown, not obeyed."""
    return Text("".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(words)), style)


def make_table(headers: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1) -> Table:
    """The first `words` columns hold words, and the rest numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column, header in enumerate(headers):
        table.add_column(plain_text(header), justify="left" if column < words else "right", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain_text(cell) for cell in row))
    return table


class Report(ABC):
    """Shows as its tables, when printed and in a notebook."""

    @abstractmethod
    def _report(self) -> RenderableType: ...

    def __str__(self) -> str:
        return as_text(self._report())

    def _repr_html_(self) -> str:
        return as_html(self._report())


def as_text(*parts: RenderableType) -> str:
    console = Console(
        file=(text := StringIO()),
        width=100,
        color_system=None,
        force_jupyter=False,
        highlight=False,
        markup=False,
        emoji=False,
    )
    console.print(*parts)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def as_html(*parts: RenderableType) -> str:
    """The classes keep a notebook from reading a name with $ in it as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, parts))}</div>'


def _html(part: RenderableType) -> str:
    if isinstance(part, Group):
        return "".join(map(_html, part.renderables))
    if not isinstance(part, Table):
        return f"<p>{_inline(part)}</p>" if str(part) else ""

    def row(tag: str, cells: Iterable[RenderableType]) -> str:
        pairs = zip(part.columns, cells, strict=True)
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:{column.justify}">{_inline(cell)}</{tag}>' for column, cell in pairs)
            + "</tr>"
        )

    headers = [column.header for column in part.columns]
    rows = zip(*(column.cells for column in part.columns), strict=True)
    head = f"<thead>{row('th', headers)}</thead>" if any(map(str, headers)) else ""
    return f"<table>{head}<tbody>{''.join(row('td', cells) for cells in rows)}</tbody></table>"


def _inline(words: RenderableType) -> str:
    text = escape(str(words).strip()).replace("\n", " ")
    return f"<b>{text}</b>" if "bold" in str(getattr(words, "style", "")) else text
