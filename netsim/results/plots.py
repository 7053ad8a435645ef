"""One look for every figure. Figures are made without pyplot, so no window or global state is touched."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from netsim.errors import InputError
from netsim.files import atomic, refuse_existing

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "osD^vP*X<>"


def literal(text: object) -> str:
    """Users' text for a label, never read as a formula."""
    return str(text).replace("$", r"\$")


def new_panels(count: int, x_label: str, y_label: str, wide: bool = False) -> list[Axes]:
    rows, columns = -(-count // 4), min(count, 4)
    figure = Figure(figsize=(2.2 + 4.4 * columns + 2.4 * wide, 4.4 * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for axes in panels:
        axes.set(xlabel=literal(x_label), ylabel=literal(y_label))
        axes.set_prop_cycle(color=COLOURS)
        axes.grid(alpha=0.3)
    return panels


def new_axes(x_label: str, y_label: str, wide: bool = False) -> Axes:
    return new_panels(1, x_label, y_label, wide)[0]


def save_figure(axes: Axes, path: Path) -> None:
    figure = axes.figure
    assert isinstance(figure, Figure)
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=130)


def check_new_figure(path: Path) -> None:
    """Refuse before long work what would be refused after it."""
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"{path}: a figure's name must end in .png, .pdf or .svg.")
    refuse_existing(path)
