"""Policies that need neither training nor a planner."""

import numpy as np

from netsim.arrays import Array
from netsim.network.public import PublicView
from netsim.numerics.picking import look_up
from netsim.policies.base import Actor
from netsim.policies.views import BidView, JamView


class RandomSelection(Actor):
    """A random relay wins any election, and one random helper off the route jams at the cap."""

    remembers = False

    def bid(self, view: BidView) -> Array:
        if len(view.public.network.sources) > 1:
            return view.random("bid").uniform()
        return np.asarray(view.public.once_a_slot(_draw_roles)[0] == view.number)

    def jam(self, view: JamView) -> Array:
        public, network = view.public, view.public.network
        jammer = (
            public.once_a_slot(_draw_roles)[1] if network.elects_one_relay else public.once_a_slot(_draw_jammer, view)
        )
        return look_up(public.once_a_layout(_idle_and_cap_dbm), jammer == view.number)


def _idle_and_cap_dbm(public: PublicView) -> Array:
    return np.array([-np.inf, public.network.scenario.jammer_cap_dbm])


def _draw_roles(public: PublicView) -> tuple[Array, Array]:
    """Shared draws let the relays agree on one forwarder and one jammer without talking."""
    in_order, relays, helpers = public.once_a_layout(_who_is_available)
    first, second = public.random("roles").uniform_pair()
    forwarder, jammer = (first * relays).astype(np.int16), (second * (helpers - 1)).astype(np.int16)
    jammer += jammer >= forwarder
    if in_order is None:
        return forwarder, jammer
    lanes = np.arange(public.lanes)
    return in_order[lanes, forwarder], in_order[lanes, np.minimum(jammer, in_order.shape[1] - 1)]


def _draw_jammer(public: PublicView, view: JamView) -> Array:
    free = public.available.T.copy()
    for hop in view.hops:
        if hop.number > 1:
            free &= public.network.every_helper != hop.sender
    place = (public.random("roles").uniform_pair()[1] * free.sum(axis=0, dtype=np.int16)).astype(np.int16)
    passed, jammer = np.zeros_like(place), np.zeros_like(place)
    for row in free:
        passed += row
        jammer += passed <= place
    return np.asarray(jammer)


def _who_is_available(public: PublicView) -> tuple[Array | None, Array | int, Array | int]:
    network, available = public.network, public.available
    if available.all():
        return None, network.relays, network.helpers
    return (np.argsort(~available, axis=1, kind="stable"), available[:, : network.relays].sum(1), available.sum(1))


class MaxMin(Actor):
    """The relay whose weaker hop is strongest wins any election. Nobody jams."""

    remembers = False

    def bid(self, view: BidView) -> Array:
        return weaker_hop(view.gain_from_source, view.gain_to_destination, view.public)


def weaker_hop(gain_from_source: Array, gain_to_destination: Array, public: PublicView) -> Array:
    """The lower of the two hops' gains over noise."""
    network = public.network
    return np.asarray(
        np.minimum(gain_from_source / network.relay_noise_mw, gain_to_destination / network.destination_noise_mw)
    )
