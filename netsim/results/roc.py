"""The wardens' operating curves, from a run's scores."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from netsim.arrays import Array
from netsim.engine.record import SlotRecord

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


def plot_roc(curves: Mapping[str, list[Curve]], hops: int, epsilon: float, path: Path) -> None:
    from netsim.results.plots import COLOURS, literal, new_panels, save_figure

    panels = new_panels(hops, "false alarm probability", "detection probability")
    for hop, axes in enumerate(panels):
        axes.fill([0, 0, 1 - epsilon, 1], [0, epsilon, 1, 1], color="0.88", label="covert region")
        for place, (name, by_hop) in enumerate(curves.items()):
            if by_hop:
                style = ("-", "--", ":")[place // len(COLOURS) % 3]
                axes.plot(*by_hop[hop], style, color=COLOURS[place % len(COLOURS)], label=literal(name))
        axes.set(title=f"hop {hop + 1}", xlim=(-0.01, 1), ylim=(0, 1.01))
    panels[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
    save_figure(panels[0], path)
