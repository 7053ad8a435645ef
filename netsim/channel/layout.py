"""Mean gains between nodes at given positions. Each is computed when it is first read."""

from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.caching import cached_property
from netsim.channel.channel import Channel
from netsim.channel.nodes import Node
from netsim.channel.path_loss import Ends
from netsim.numerics.keyed import Draws
from netsim.numerics.picking import as_rows, pick, pick_pairs
from netsim.numerics.units import from_db


class Layout:
    """One set of positions, (nodes, 3, lanes), with the shadowing of each lane's replication. Gains are linear."""

    def __init__(self, channel: Channel, positions: Array, draws: Draws) -> None:
        self.channel, self.positions, self.draws = channel, positions, draws
        self.lanes = positions.shape[-1]
        self.memo: dict[object, Any] = {}
        self._tables: dict[int, Array] = {}

    def mean_gain(self, a: Node, b: Node) -> Array:
        """Between any nodes; the two broadcast against each other and the lanes."""
        if isinstance(a, int) and (not isinstance(b, int) or a > b):
            a, b = b, a
        if not isinstance(b, int):
            return self._between(a, b)
        if b not in self._tables:
            self._tables[b] = self._between(np.arange(self.channel.first_warden)[:, None], b)
        if a is self.channel.every_helper:
            return self._tables[b][: self.channel.helpers]
        return np.asarray(self._tables[b][a]) if isinstance(a, int) else pick(self._tables[b], a)

    def mean_gain_to_wardens(self, node: Node, warden: Array) -> Array:
        """(rows, listeners, lanes) over the wardens' noise, from (rows, lanes) nodes to (listeners, lanes) wardens."""
        if isinstance(node, int) and node >= self.channel.transmitters:
            return self._between(node, warden + self.channel.first_warden)[None] * (1 / self.channel.warden_noise_mw)
        table, columns = self._warden_table
        return pick_pairs(table, np.full((1, self.lanes), node) if isinstance(node, int) else node, warden, columns)

    @cached_property
    def to_wardens(self) -> Array:
        """(transmitters, wardens, lanes) mean gains over the wardens' noise."""
        return self._to_wardens(0.0)

    @cached_property
    def to_wardens_at_worst(self) -> tuple[Array, Array]:
        """The same from as near as each warden may be, for a sender; and from as far, for a jammer."""
        error_m = self.channel.scenario.wardens.position_error_m
        return (self._to_wardens(-error_m), self._to_wardens(error_m)) if error_m else (self.to_wardens,) * 2

    def in_lanes(self, lanes: Array) -> "Layout":
        """The layouts of these lanes, which may repeat."""
        return _Repeated(self, lanes)

    @cached_property
    def _warden_table(self) -> tuple[Array, Array]:
        return self.to_wardens, np.arange(self.lanes)

    def _to_wardens(self, further_m: float) -> Array:
        channel = self.channel
        wardens = channel.first_warden + np.arange(channel.wardens)
        gain = self._between(np.arange(channel.transmitters)[:, None, None], wardens[:, None], further_m)
        gain *= 1 / channel.warden_noise_mw
        return gain

    def _between(self, a: Node, b: Node, further_m: float = 0.0) -> Array:
        channel = self.channel
        first, second, shape = as_rows(a, b, self.lanes)
        ends = Ends(self.positions, first, second, further_m)
        shadowing_db = channel.scenario.channel.shadowing_db
        gain = channel.path_loss.each(a, b, lambda law: law.gain(ends).reshape(shape))
        excess = None
        if shadowing_db:
            normal = self.draws.at_slot(0).stream("shadowing", channel.keys[a], channel.keys[b]).normal()
            excess = from_db(shadowing_db * normal)
        if channel.measured_excess is not None:
            measured = channel.measured_excess[a, b]
            excess = np.where(np.isnan(measured), 1.0 if excess is None else excess, measured)
        if excess is not None:
            gain *= excess
        if len(channel.gain_db.laws) > 1:
            gain *= channel.gain_db.each(a, b, from_db)
        if channel.self_gain is not None:
            np.copyto(gain, channel.self_gain, where=np.equal(a, b))
        return gain


class _Repeated(Layout):
    """Reads the gains to wardens from the original's table, which a probe's thousands of copies would only repeat."""

    def __init__(self, original: Layout, lanes: Array) -> None:
        self.channel, self.lanes, self.memo, self._tables = original.channel, len(lanes), {}, {}
        self._original = original
        self._lanes = lanes
        self.draws = original.draws.in_lanes(lanes)
        table, columns = original._warden_table
        self._warden_table = table, columns[lanes]

    @cached_property
    def positions(self) -> Array:  # type: ignore[override]
        return self._original.positions.take(self._lanes, axis=-1)
