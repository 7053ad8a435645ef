"""Text, tables and progress bars. Users' words go through `plain_text`, and are never read as markup."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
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


@contextmanager
def progress_bar(label: str, total: float | None, wanted: bool) -> Iterator[Callable[..., None]]:
    """Yield `advance(amount, label=None)`. The bar goes to standard error, and only to a terminal."""
    console = Console(stderr=True) if wanted else None
    if console is None or not console.is_terminal:
        yield lambda *_: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(plain_text(label).plain, total=total)
        yield lambda amount, label=None: bar.update(task, advance=amount, description=label)
