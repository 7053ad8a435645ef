"""Draws where the nodes stand."""

import numpy as np
from matplotlib.axes import Axes

from netsim.channel.placement import nodes_present, place_nodes
from netsim.network.network import Network
from netsim.numerics.keyed import Draws
from netsim.results.plots import COLOURS, axes_for, literal, show_legend

_LOOKS = {
    "relay": ("o", 0),
    "jammer": ("D", 1),
    "interferer": ("X", 4),
    "warden": ("^", 3),
    "source": ("s", 6),
    "destination": ("*", 2),
}
_MOST_LABELS = 60


def plot_layout(network: Network, ax: Axes | None = None, seed: int = 0) -> Axes:
    """Replication 0, at its first slot."""
    zero = np.zeros(1, np.uint32)
    present = nodes_present(network, draws := Draws(seed, zero, zero))[:, 0]
    places = place_nodes(network, draws)[present, :2, 0]
    kinds = np.array(network.kinds)[present]
    axes = axes_for(ax, "x (m)", "y (m)")
    for kind, (marker, colour) in _LOOKS.items():
        if (chosen := kinds == kind).any():
            axes.scatter(
                places[chosen, 0],
                places[chosen, 1],
                marker=marker,
                color=COLOURS[colour],
                s=24 if kind == "relay" else 60,
                label=kind,
            )
    for name, kind, place in zip(np.array(network.names)[present], kinds, places, strict=True):
        if (kinds == kind).sum() <= _MOST_LABELS:
            axes.annotate(literal(name), place, xytext=(4, 4), textcoords="offset points", fontsize=8)
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.08)
    axes.set_title(literal(network.scenario.name + (", replication 0" if network.random_layout else "")))
    show_legend(axes)
    return axes
