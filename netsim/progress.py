"""A progress bar on a terminal or in a notebook. It appears only if the work lasts, and only one shows at a time."""

import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from netsim.terminal import as_html, plain_text

Item = TypeVar("Item")
_DELAY_S, _REFRESH_S = 0.5, 0.2
_showing = threading.Lock()


class _State:
    def __init__(self, label: str, total: float) -> None:
        self.label, self.total, self.done, self.is_over = label, total, 0.0, threading.Event()

    def advance(self, amount: float, label: str | None = None) -> None:
        self.done, self.label = self.done + amount, label or self.label

    def frames(self) -> Iterator[tuple[str, float]]:
        """The label and the share that is done, until the work is over."""
        while not self.is_over.is_set():
            yield plain_text(self.label).plain, min(self.done / (self.total or 1), 1)
            self.is_over.wait(_REFRESH_S)


@contextmanager
def progress_bar(label: str, total: float, wanted: bool) -> Iterator[Callable[..., None]]:
    """Yield `advance(amount, label=None)`. On a terminal the bar goes to standard error."""
    state = _State(label, total)
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    in_notebook = hasattr(shell, "kernel")
    if not (wanted and (in_notebook or (sys.stderr and sys.stderr.isatty())) and _showing.acquire(blocking=False)):
        yield state.advance
        return
    painter = threading.Thread(target=_paint, args=(state, in_notebook), daemon=True)
    painter.start()
    try:
        yield state.advance
    finally:
        state.is_over.set()
        _showing.release()
        painter.join()


def with_progress(label: str, items: Collection[Item]) -> Iterator[Item]:
    """The items, with a bar for the loop over them."""
    with progress_bar(label, len(items), True) as advance:
        for item in items:
            yield item
            advance(1)


def _paint(state: _State, in_notebook: bool) -> None:
    if not state.is_over.wait(_DELAY_S):
        (_in_notebook if in_notebook else _on_terminal)(state)


def _on_terminal(state: _State) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    with Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=1)
        for label, share in state.frames():
            bar.update(task, completed=share, description=label, refresh=True)


def _in_notebook(state: _State) -> None:
    display: Any = sys.modules["IPython"].display
    handle = display.display(display.HTML(""), display_id=True)
    for label, share in state.frames():
        handle.update(display.HTML(f'{as_html(label)}<progress value="{share:.3f}"></progress> {share:.0%}'))
    handle.update(display.HTML(""))
