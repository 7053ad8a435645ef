"""The two ways to write a policy."""

from abc import ABC, abstractmethod

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.network.feedback import Feedback
from netsim.network.network import Network
from netsim.policies.central_view import CentralView
from netsim.policies.views import BidView, JamView


class Policy:
    """What actors and planners share."""

    remembers: bool = True
    """Set to False if no decision depends on an earlier slot: one long run is then much faster."""

    _is_heavy = False  # Whether it keeps so much for each lane that more lanes would only overflow the cache.

    def prepare(self, network: Network) -> None:
        """Called once before a run, before any copy is made. Raise `InputError` to refuse the network."""

    def notes(self, network: Network) -> list[str]:
        """Remarks to show with the results."""
        return []

    def observe(self, feedback: Feedback) -> None:
        """Called after each slot, if the policy remembers."""


class Actor(Policy):
    """A helper's own mind. Each helper gets its own copy for each batch of lanes."""

    def bid(self, view: BidView) -> Array:
        """(lanes,) bids, if the routing asks for them. Under `relay` the highest forwards."""
        raise InputError(
            f"policy: {type(self).__name__} must define bid, since this routing picks its relay by bids. "
            "Or choose another routing."
        )

    def jam(self, view: JamView) -> Array:
        """Jamming power in dBm: (lanes,) for the whole slot, or (lanes, network.hops). It is cut to the cap; -inf is idle.

        It is ignored in the hops in which this helper sends the signal, or receives it as a relay.
        It is called once in each of `control.rounds`.
        """
        return np.full(view.lanes, -np.inf)


class Planner(Policy, ABC):
    """A central yardstick that knows every relay's gains. The relays carry out its plan."""

    _is_heavy = True

    def notes(self, network: Network) -> list[str]:
        rounds = network.scenario.control.rounds
        return (
            ["a planner knows everything in round 1, so further control.rounds change nothing."] if rounds > 1 else []
        )

    @abstractmethod
    def plan(self, view: CentralView) -> tuple[Array | None, Array]:
        """The (lanes,) forwarder, or None unless `view.picks_forwarder`; and jamming powers in dBm.

        The powers are (lanes, helpers) for the whole slot, or (lanes, helpers, hops).
        """
