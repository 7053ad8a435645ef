"""What chosen wardens pick up in one hop."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsim.arrays import Array
from netsim.channel.cover import Cover
from netsim.channel.links import Links
from netsim.channel.picking import pick, pick_columns
from netsim.channel.plan import Plan
from netsim.physics.link import in_order_sum
from netsim.physics.radiometer import MixedReading, Reading
from netsim.physics.units import from_db


@dataclass(frozen=True)
class Listening:
    """All in units of a warden's noise, and independent of whether and how loudly the sender sends."""

    links: Links
    plan: Plan
    cover: Cover
    hop: int  # 1 or 2
    warden: Array  # (listeners, lanes) warden numbers

    @cached_property
    def mean_jamming(self) -> Array:
        """(rows, listeners, lanes)"""
        return pick_columns(self.cover.jamming, self.warden)

    @cached_property
    def mean_sender_gain(self) -> Array:
        return pick(self.cover.exposure.senders[self.hop - 1], self.warden)

    @cached_property
    def faded_by_jammer(self) -> Array:
        """(rows, listeners, lanes), before any redraw."""
        return np.asarray(self.mean_jamming * self.links.fade(self.plan.jammer[:, None], self._node))

    @cached_property
    def faded_jamming(self) -> Array:
        return in_order_sum(self.links.redrawn(self.hop, self.plan.jammer[:, None], self.faded_by_jammer))

    @cached_property
    def faded_sender_gain(self) -> Array:
        sender = self.cover.network.source if self.hop == 1 else self.plan.forwarder
        gain: Array = self.mean_sender_gain * self.links.fade(sender, self._node)
        return gain

    def energy(self, sent_mw: Array) -> Array:
        """(listeners, lanes) measured energy when the sender transmits at these powers."""
        return self._reading.energy(self.faded_jamming + self.faded_sender_gain * sent_mw)

    @cached_property
    def _node(self) -> Array:
        return self.warden + self.cover.network.first_warden

    @cached_property
    def _reading(self) -> Reading:
        network, draws = self.cover.network, self.links.draws
        keys, doubt_db = network.keys.take(self._node), network.scenario.wardens.noise_uncertainty_db
        reading = network.radiometer.draw(draws.stream(f"noise/{self.hop}", keys))
        if not doubt_db:
            return reading
        return MixedReading([(reading, from_db(doubt_db * (2 * draws.stream("noise level", keys).uniform() - 1)))])
