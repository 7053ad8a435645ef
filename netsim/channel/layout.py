"""Mean gains between nodes at given positions. Each is computed when it is first read."""

from functools import cached_property
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.channel.network import Network
from netsim.channel.picking import pick
from netsim.physics.kernel import kernel
from netsim.physics.link import mean_gain
from netsim.physics.units import from_db

Nodes = int | Array


class Layout:
    """One set of positions, (nodes, 3, lanes)."""

    def __init__(self, network: Network, positions: Array) -> None:
        self.network, self.positions = network, positions
        self.lanes = positions.shape[-1]
        self.memo: dict[object, Any] = {}
        self._reference_gain = float(from_db(-network.scenario.channel.reference_loss_db))
        self._from_helpers: dict[int, Array] = {}

    def mean_gain(self, helper: Nodes, node: Nodes) -> Array:
        """Linear gains between helpers and any nodes; arrays have the lanes as their last axis."""
        if not isinstance(node, int):
            return self._between(helper, node)
        table = self.from_helpers(node)
        return np.asarray(table[helper]) if isinstance(helper, int) else pick(table, helper)

    def from_helpers(self, node: int) -> Array:
        """(helpers, lanes) mean gains to one node."""
        if node not in self._from_helpers:
            self._from_helpers[node] = self._between(np.arange(self.network.helpers)[:, None], node)
        return self._from_helpers[node]

    @cached_property
    def to_wardens(self) -> Array:
        """(helpers + 1, wardens, lanes) mean gains over the wardens' noise; the source is last."""
        network = self.network
        wardens = network.first_warden + np.arange(network.wardens)
        gain = self._between(np.arange(network.helpers + 1)[:, None, None], wardens[:, None])
        gain /= network.warden_noise_mw
        return gain

    def _between(self, a: Nodes, b: Nodes) -> Array:
        shape = np.broadcast(a, b, self.positions[0, 0]).shape
        first, second = (
            np.broadcast_to(nodes, shape).astype(np.uint32).reshape(-1, self.lanes) for nodes in (a, b)
        )
        exponent = self.network.scenario.channel.path_loss_exponent
        distance_squared = _distance_squared(self.positions, first, second).reshape(shape)
        gain = mean_gain(distance_squared, exponent, self._reference_gain)
        if self.network.measured_gains is not None:
            measured = self.network.measured_gains[a, b]
            np.copyto(gain, measured, where=~np.isnan(measured))
        return gain


@kernel
def _distance_squared(positions: Array, a: Array, b: Array) -> Array:
    out = np.empty(a.shape)
    for row in range(len(a)):
        for lane in range(a.shape[1]):
            total = 0.0
            for axis in range(3):
                total += (positions[a[row, lane], axis, lane] - positions[b[row, lane], axis, lane]) ** 2
            out[row, lane] = total
    return out
