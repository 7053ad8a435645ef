"""The two ways to write a policy."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array
from netsim.channel.network import Network
from netsim.policies.central_view import CentralView
from netsim.policies.views import BidView, JamView


@dataclass(frozen=True)
class Feedback:
    """What relays learn after a slot. It is the same whether or not the slot was active."""

    replication: Array
    slot: Array
    forwarder: Array
    offered_rate: Array  # bit/s/Hz that the plan would carry for an active source.


class Policy:
    """What actors and planners share."""

    remembers: bool = True
    """Set to False if no decision depends on an earlier slot: one long run is then much faster."""

    def prepare(self, network: Network) -> None:
        """Called once before a run, before any copy is made. Raise `InputError` to refuse the network."""

    def notes(self, network: Network) -> list[str]:
        """Remarks to show with the results."""
        return []

    def observe(self, feedback: Feedback) -> None:
        """Called after each slot, if the policy remembers."""


class Actor(Policy, ABC):
    """A relay's own mind. Each relay gets its own copy for each batch of lanes."""

    @abstractmethod
    def bid(self, view: BidView) -> Array:
        """(lanes,) bids. The highest forwards; the lower relay number wins a tie."""

    def jam(self, view: JamView) -> Array:
        """(lanes,) jamming power in dBm, cut to the cap; -inf stays idle. Ignored where this relay forwards."""
        return np.full(view.lanes, -np.inf)


class Planner(Policy, ABC):
    """A central yardstick that knows every relay's gains. The relays carry out its plan."""

    @abstractmethod
    def plan(self, view: CentralView) -> tuple[Array, Array]:
        """The (lanes,) number of the forwarder, and (lanes, helpers) jamming powers in dBm."""
