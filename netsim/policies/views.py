"""What a relay's actor may know. Nothing here depends on the slot's activity or on a warden's fading."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from netsim.arrays import Array, frozen, lanes_first
from netsim.channel.layout import Layout
from netsim.channel.links import Links
from netsim.channel.logbook import LaneView, LogEntry
from netsim.channel.network import Network
from netsim.errors import PartError
from netsim.physics.keyed import Draws
from netsim.scenario import Scenario

Value = TypeVar("Value")


class PublicView(LaneView):
    """What every relay knows alike. Helpers are the relays and then the dedicated jammers.

    Gains are linear. `random` gives every relay the same draws.
    """

    def __init__(self, layout: Layout, draws: Draws, available: Array, log: list[LogEntry]) -> None:
        super().__init__(draws, log, "slot", 0, 0)
        self._layout, self._available = layout, available
        self._memo: dict[object, Any] = {}

    @property
    def network(self) -> Network:
        """Names, counts and linear constants, such as `relays`, `helpers` and `relay_noise_mw`."""
        return self._layout.network

    @property
    def available(self) -> Array:
        """(lanes, helpers) who takes part in this slot."""
        return lanes_first(self._available)

    @property
    def positions_m(self) -> Array:
        """(lanes, nodes, 3) in the order of `network.names`."""
        return lanes_first(self._layout.positions)

    @property
    def mean_gain_from_source(self) -> Array:
        """(lanes, helpers)"""
        return lanes_first(self._layout.from_helpers(self.network.source))

    @property
    def mean_gain_to_destination(self) -> Array:
        """(lanes, helpers)"""
        return lanes_first(self._layout.from_helpers(self.network.destination))

    @property
    def mean_gain_to_wardens(self) -> Array:
        """(lanes, helpers, wardens)"""
        return self.once_a_layout(_gains_to_wardens)[:, :-1]

    @property
    def mean_gain_source_to_wardens(self) -> Array:
        """(lanes, wardens)"""
        return self.once_a_layout(_gains_to_wardens)[:, -1]

    def mean_gain_to_relay(self, relay: Array) -> Array:
        """(lanes, helpers) mean gains to the relay whose number each lane gives."""
        if np.min(relay) < 0 or np.max(relay) >= self.network.helpers:
            raise IndexError(f"mean_gain_to_relay() needs numbers from 0 to {self.network.helpers - 1}")
        return lanes_first(self._layout.mean_gain(np.arange(self.network.helpers)[:, None], relay))

    def once_a_slot(self, compute: Callable[..., Value], *arguments: Any) -> Value:
        """`compute(public, *arguments)`, done for the first relay that asks in a slot and shared."""
        if compute not in self._memo:
            self._memo[compute] = compute(self, *arguments)
        value: Value = self._memo[compute]
        return value

    def once_a_layout(self, compute: Callable[["PublicView"], Value]) -> Value:
        """`compute(public)`, kept until a node moves or is switched on or off."""
        if compute not in self._layout.memo:
            self._layout.memo[compute] = compute(self)
        value: Value = self._layout.memo[compute]
        return value


def _gains_to_wardens(public: PublicView) -> Array:
    return lanes_first(public._layout.to_wardens * public.network.warden_noise_mw)


class Sensing:
    """The gains that the relays measure in a slot, drawn together when the first is read."""

    def __init__(self, links: Links, public: PublicView) -> None:
        self.links, self.public = links, public
        self.forwarder: Array
        self._earlier: dict[int, Sensing] = {}

    def earlier(self, slots: int) -> "Sensing":
        if slots not in self._earlier:
            self._earlier[slots] = Sensing(replace(self.links, draws=self.links.draws.earlier(slots)), self.public)
        if hasattr(self, "forwarder"):
            self._earlier[slots].forwarder = self.forwarder
        return self._earlier[slots]

    @cached_property
    def from_source(self) -> Array:
        return self._to(self.public.network.source)

    @cached_property
    def to_destination(self) -> Array:
        return self._to(self.public.network.destination)

    @cached_property
    def to_forwarder(self) -> Array:
        return self.links.gain(np.arange(self.public.network.helpers)[:, None], self.forwarder)

    @cached_property
    def forwarder_from_source(self) -> Array:
        return self.links.gain(self.forwarder, self.public.network.source)

    @cached_property
    def forwarder_to_destination(self) -> Array:
        return self.links.gain(self.forwarder, self.public.network.destination)

    def _to(self, node: int) -> Array:
        fade = self.links.fade(np.arange(self.public.network.helpers)[:, None], node)
        return np.asarray(self.links.layout.from_helpers(node) * fade)


class BidView(LaneView):
    """What one relay knows when it bids. Gains are linear."""

    def __init__(self, sensing: Sensing, number: int) -> None:
        public = sensing.public
        super().__init__(public._draws, public._log, "relay", number, public.network.keys[number])
        self._sensing = sensing

    @property
    def number(self) -> int:
        """This relay's number, from 0; dedicated jammers follow the relays."""
        return self._number

    @property
    def name(self) -> str:
        """This relay's name, such as R1."""
        return self.public.network.names[self._number]

    @property
    def public(self) -> PublicView:
        """What every relay knows alike."""
        return self._sensing.public

    @property
    def scenario(self) -> Scenario:
        """The scenario, with all its constants."""
        return self.public.network.scenario

    @property
    def gain_from_source(self) -> Array:
        """(lanes,) faded gain from the source."""
        return frozen(self._sensing.from_source[self._number])

    @property
    def gain_to_destination(self) -> Array:
        """(lanes,) faded gain to the destination."""
        return frozen(self._sensing.to_destination[self._number])

    @property
    def mean_gain_to_wardens(self) -> Array:
        """(lanes, wardens) mean gain to each warden."""
        return self.public.mean_gain_to_wardens[:, self._number]

    def earlier(self, slots: int = 1) -> Self:
        """This view with the fading that the relay measured so many slots before, on the same links."""
        if not 0 <= slots <= 10**6:
            raise PartError(f"earlier({slots}): give from 0 to 1,000,000 slots. No relay knows the future.")
        return type(self)(self._sensing.earlier(slots), self._number)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            hint = " It is known only in jam(), once the winner is." if hasattr(JamView, name) else ""
            raise AttributeError(f"{type(self).__name__} has no {name}.{hint}")


class JamView(BidView):
    """What one relay knows once it has heard who forwards."""

    @property
    def forwarder(self) -> Array:
        """(lanes,) the winner's number."""
        return frozen(self._sensing.forwarder)

    @property
    def gain_to_forwarder(self) -> Array:
        """(lanes,) this relay's faded gain to the winner."""
        return frozen(self._sensing.to_forwarder[self._number])

    @property
    def forwarder_gain_from_source(self) -> Array:
        """(lanes,) the winner's faded gain from the source."""
        return frozen(self._sensing.forwarder_from_source)

    @property
    def forwarder_gain_to_destination(self) -> Array:
        """(lanes,) the winner's faded gain to the destination."""
        return frozen(self._sensing.forwarder_to_destination)
