"""The wardens' operating curves, from a run's scores."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from netsim.arrays import Array
from netsim.engine.record import SlotRecord
from netsim.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Curve = tuple[Array, Array]  # P_FA and P_D, rising together.
_MOST_DECISIONS, _POINTS = 200_000, 400


class RocObserver:
    """Keeps the first decisions of a run. A curve comes from shifting all their thresholds together."""

    def __init__(self) -> None:
        self._margins: list[Array] = []
        self._active: list[Array] = []
        self._kept = 0

    def __call__(self, record: SlotRecord) -> None:
        if self._kept < _MOST_DECISIONS and record._judgements:
            margins = [hop.score.clip(-1e300, 1e300) - hop.threshold.clip(-1e300, 1e300) for hop in record._judgements]
            self._margins.append(np.where(record._routes.used, margins, np.nan)[:, record.judged])
            self._active.append(record.active[record.judged])
            self._kept += len(self._active[-1])

    def curves(self) -> list[Curve]:
        """One for each hop; none unless both idle and active slots were seen."""
        active = np.concatenate([np.zeros(0, bool), *self._active])
        if active.all() or not active.any():
            return []
        curves = []
        for margin in np.concatenate(self._margins, axis=1):
            sides = [np.sort(margin[side & ~np.isnan(margin)]) for side in (~active, active)]
            if not all(map(len, sides)):  # No route used this hop.
                curves.append((np.zeros(0), np.zeros(0)))
                continue
            cuts = np.append(np.nanquantile(margin, np.linspace(1, 0, _POINTS), method="lower"), -np.inf)
            p_fa, p_d = (1 - np.searchsorted(side, cuts, "right") / len(side) for side in sides)
            curves.append((p_fa, p_d))
        return curves


def plot_roc(
    curves: Mapping[str, list[Curve]], hops: int, epsilon: float, ax: "Axes | Sequence[Axes] | None", hop: int | None
) -> "Axes":
    """Returns the first panel."""
    from netsim.results.plots import COLOURS, axes_for, literal, new_panels, show_legend

    labels = "false alarm probability", "detection probability"
    shown = [*range(1, hops + 1)] if hop is None else [hop]
    if hop not in (None, *range(1, hops + 1)):
        raise InputError(f"hop = {hop!r}: give one from 1 to {hops}.")
    panels = (
        new_panels(len(shown), *labels)
        if ax is None
        else [axes_for(each, *labels) for each in np.ravel(np.array(ax, object))]
    )
    if len(panels) not in (1, len(shown)):
        raise InputError(f"ax: give one, or one for each of the {hops} hops.")
    for axes, own in zip(panels, [shown] if len(panels) == 1 else [[each] for each in shown], strict=True):
        axes.fill([0, 0, 1 - epsilon, 1], [0, epsilon, 1, 1], color="0.88", label="covert region")
        for place, (name, by_hop) in enumerate(curves.items()):
            if by_hop:
                best = max((by_hop[each - 1] for each in own), key=lambda curve: (curve[1] - curve[0]).max(initial=0))
                style = ("-", "--", ":")[place // len(COLOURS) % 3]
                axes.plot(*best, style, color=COLOURS[place % len(COLOURS)], label=literal(name))
        axes.set(title=f"hop {own[0]}" if len(own) == 1 else "each warden's best hop", xlim=(-0.01, 1), ylim=(0, 1.01))
    show_legend(panels[-1])
    return panels[0]
