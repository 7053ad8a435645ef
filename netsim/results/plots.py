"""One look for every figure. Figures are made without pyplot, so no window opens."""

from io import BytesIO
from pathlib import Path
from typing import Any, cast

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from netsim.errors import InputError
from netsim.files import atomic, refuse_existing

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
FORMATS = (".png", ".pdf", ".svg")
MARKERS = "osD^vP*X<>"


class _Axes(Axes):
    """As the last value of a notebook's cell, it shows its figure."""

    def _repr_png_(self) -> bytes:
        cast(Figure, self.figure).savefig(image := BytesIO(), format="png")
        return image.getvalue()


def literal(text: object) -> str:
    """Users' text for a label, never read as a formula."""
    return str(text).replace("$", r"\$")


def new_panels(count: int, x_label: str, y_label: str, wide: bool = False) -> list[Axes]:
    rows, columns = -(-count // 4), min(count, 4)
    figure = Figure(figsize=(2.2 + 4.4 * columns + 2.4 * wide, 4.4 * rows), layout="constrained")
    panels: list[Axes] = [figure.add_subplot(rows, columns, place + 1, axes_class=_Axes) for place in range(count)]
    for axes in panels:
        axes.set(xlabel=literal(x_label), ylabel=literal(y_label))
        axes.set_prop_cycle(color=COLOURS)
        axes.grid(alpha=0.3)
    return panels


def new_axes(x_label: str, y_label: str, wide: bool = False) -> Axes:
    return new_panels(1, x_label, y_label, wide)[0]


def axes_for(ax: Axes | None, x_label: str, y_label: str, wide: bool = False) -> Axes:
    """The user's axes, or new ones."""
    if ax is None:
        return new_axes(x_label, y_label, wide)
    ax.set(xlabel=literal(x_label), ylabel=literal(y_label))
    return ax


def show_legend(axes: Axes) -> None:
    """Beside a figure of our own, which has room for it; inside a user's axes."""
    beside: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)} if isinstance(axes, _Axes) else {}
    axes.legend(fontsize=9, handlelength=3, **beside)


def save_figures(axes: Axes, stem: Path) -> None:
    for suffix in FORMATS:
        save_figure(axes, stem.with_name(stem.name + suffix))


def save_figure(axes: Axes, path: Path) -> None:
    figure = axes.figure
    assert isinstance(figure, Figure)
    with atomic(path) as scratch, rc_context({"pdf.fonttype": 42}):  # Publishers refuse the default, Type 3.
        figure.savefig(scratch, dpi=130)
    figure.set_layout_engine("none")  # The other formats need not work it out again.


def check_new_figure(path: Path) -> None:
    """Refuse before long work what would be refused after it."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a figure's name must end in .png, .pdf or .svg.")
    refuse_existing(path)
