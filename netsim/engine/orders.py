"""Where the helpers' bids and jamming powers come from: their own actors, a planner, or the engine's caller."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain

import numpy as np

from netsim.arrays import Array, checked, checked_as_given
from netsim.copying import copy_of
from netsim.errors import PartError
from netsim.network.backoff import Backoff
from netsim.network.network import Network
from netsim.network.route import Routes
from netsim.policies.base import Actor, Planner, Policy
from netsim.policies.baselines import weaker_hop
from netsim.policies.central_view import CentralView, check_forwarder_is_asked_for
from netsim.policies.rounds import Rounds
from netsim.policies.views import BidView, Sensing


class Orders(ABC):
    policies: list[Policy]

    @abstractmethod
    def bids(self, sensing: Sensing) -> Array:
        """(flows, relays, lanes)"""

    @abstractmethod
    def jamming_dbm(self, sensing: Sensing, routes: Routes) -> list[Array]:
        """After each round: (helpers, lanes) for the whole slot, or (hops, helpers, lanes)."""


class ActorsOrders(Orders):
    """Each helper hosts its own copy of the actor."""

    def __init__(self, actor: Actor, network: Network) -> None:
        self._network, self._actors = network, [copy_of(actor) for _ in range(network.helpers)]
        self.policies = list(self._actors)

    def bids(self, sensing: Sensing) -> Array:
        bids = np.empty((len(sensing.flows), self._network.relays, sensing.public.lanes))
        for for_flow, flow in zip(bids, sensing.flows, strict=True):
            for number, actor in enumerate(self._actors[: len(for_flow)]):
                for_flow[number] = checked_as_given(actor.bid(BidView(flow, number)), bids.shape[2:], actor, "bid")
        return bids

    def jamming_dbm(self, sensing: Sensing, routes: Routes) -> list[Array]:
        (hops, lanes), rounds = routes.used.shape, Rounds(sensing, routes)
        for view in chain.from_iterable(rounds.turns()):
            actor = self._actors[view.number]
            rounds.announce(view.number, _checked_powers(actor.jam(view), (lanes,), hops, actor, "jam"))
        return rounds.asked_dbm


class PlannersOrders(Orders):
    """A planner picks the one relay of a two-hop election, by the bids that it hands out. Other routes are given to it."""

    def __init__(self, planner: Planner, network: Network, backoffs: Sequence[Backoff]) -> None:
        self._planner, self._network, self._backoffs = copy_of(planner), network, backoffs
        self._picks_forwarder, self.policies = network.elects_one_relay, [self._planner]

    def bids(self, sensing: Sensing) -> Array:
        network = self._network
        if not self._picks_forwarder:
            views = (CentralView(flow, self._backoffs, None) for flow in sensing.flows)
            return np.stack(
                [
                    weaker_hop(view.gain_from_source, view.gain_to_destination, view).T[: network.relays]
                    for view in views
                ]
            )
        view = CentralView(sensing, self._backoffs, None)
        forwarder = checked(self._plan(view), (view.lanes,), self._planner, "plan")
        bids: Array = network.every_helper[: network.relays] == forwarder
        if not bids.any(axis=0).all():
            raise PartError(f"{type(self._planner).__name__}.plan must name forwarders from 0 to {network.relays - 1}.")
        return bids[None].astype(float)

    def jamming_dbm(self, sensing: Sensing, routes: Routes) -> list[Array]:
        if not self._picks_forwarder:
            self._plan(CentralView(sensing, self._backoffs, routes))
        return [self._asked_dbm] * self._network.scenario.control.rounds

    def _plan(self, view: CentralView) -> Array | None:
        name = type(self._planner).__name__
        plan = self._planner.plan(view)
        network = self._network
        if not (isinstance(plan, tuple) and len(plan) == 2):
            raise PartError(f"{name}.plan must return a pair: (forwarder, jam_dbm).")
        check_forwarder_is_asked_for(view, plan[0], f"{name}.plan")
        powers = _checked_powers(plan[1], (view.lanes, network.helpers), network.hops, self._planner, "plan")
        self._asked_dbm = np.array(powers, float, order="C")
        return plan[0]


class CallersOrders(Orders):
    """The caller sets each while the engine is paused."""

    def __init__(self) -> None:
        self.policies = []
        self.given_bids: Array
        self.rounds: Rounds

    def bids(self, sensing: Sensing) -> Array:
        return self.given_bids

    def jamming_dbm(self, sensing: Sensing, routes: Routes) -> list[Array]:
        return self.rounds.asked_dbm


def _checked_powers(given: object, shape: tuple[int, ...], hops: int, policy: Policy, method: str) -> Array:
    """Powers of this shape, or with a last axis of hops; transposed, so that the lanes come last."""
    powers = np.asarray(given)
    if powers.dtype == bool:
        raise PartError(f"{type(policy).__name__}.{method} returned true or false; expected dBm, or -inf to stay idle.")
    return checked_as_given(given, (*shape, hops) if powers.ndim > len(shape) else shape, policy, method).T
