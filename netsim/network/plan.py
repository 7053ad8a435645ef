"""A slot's plan: its routes, and who gives cover at what power in each hop. Everyone knows it, wardens included."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, TypeVar

import numpy as np

from netsim.arrays import Array, in_order_sum
from netsim.channel.air import Kind, Transmission
from netsim.channel.nodes import Node
from netsim.network.network import Network
from netsim.network.route import Routes
from netsim.numerics.kernel import inlined, kernel
from netsim.numerics.keyed import Draws
from netsim.numerics.picking import pick, pick_rows
from netsim.numerics.units import from_db

Item = TypeVar("Item")
Value = TypeVar("Value")


class Jamming(NamedTuple):
    """Those who jam are listed, so that a lane with one jammer costs one row. Unused rows have no power."""

    node: Array  # (rows, lanes)
    power_mw: Array  # (rows, lanes), at the top of the range of any redraw.

    def by_node(self, nodes: int) -> Array:
        """(nodes, lanes) power in mW."""
        power_mw = np.zeros((nodes, self.node.shape[1]))
        for node, row_mw in zip(self.node, self.power_mw, strict=True):
            power_mw[node, np.arange(len(node))] += row_mw
        return power_mw

    def at_wardens(self, to_wardens: Array) -> Array:
        """(rows, wardens, lanes) mean received power, from a table like `Layout.to_wardens`."""
        power = pick_rows(to_wardens, self.node)
        power *= self.power_mw[:, None]
        return power

    def in_lanes(self, lanes: Array) -> "Jamming":
        return Jamming(self.node.take(lanes, axis=1), self.power_mw.take(lanes, axis=1))


@dataclass(frozen=True)
class Plan:
    """Hops with the same jamming hold the same object, so that what follows from it is worked out once."""

    routes: Routes
    jamming: tuple[Jamming, ...]  # By helpers, in each hop.
    steady: Jamming | None  # By interferers, in every hop.
    shares: Array | None = None  # (hops, flows, lanes) each sender's power over the hop's highest; None for one flow.

    def in_lanes(self, lanes: Array) -> "Plan":
        jamming = once_each(lambda hop: hop.in_lanes(lanes), self.jamming)
        shares = None if self.shares is None else self.shares.take(lanes, axis=-1)
        return Plan(self.routes.in_lanes(lanes), jamming, self.steady and self.steady.in_lanes(lanes), shares)

    def by_flow(self, power_mw: Array) -> Array:
        """(hops, flows, lanes) each sender's power, from the (hops, lanes) highest."""
        return power_mw[:, None] if self.shares is None else power_mw[:, None] * self.shares

    def signal(self, hop: int, power_mw: Array, sent: Array | None, span_s: tuple[float, float]) -> Transmission:
        """What the senders of a hop put on the air, given the (hops, lanes) powers. Hops count from 1."""
        by_flow_mw = power_mw[hop - 1 : hop] if self.shares is None else power_mw[hop - 1] * self.shares[hop - 1]
        return Transmission(Kind.SIGNAL, self.routes.senders[hop - 1], by_flow_mw, *span_s, sent)

    def helpers_cover(
        self, hop: int, network: Network, draws: Draws | None, span_s: tuple[float, float]
    ) -> Transmission:
        """What the helpers put on the air. Each draws its power afresh, if they redraw; with no draws, the mean."""
        (node, power_mw), redraw = self.jamming[hop - 1], network.redraw
        if redraw:
            uniform = draws.stream(f"redraw/{hop}", network.keys[node]).uniform() if draws else None
            power_mw = power_mw * (redraw.mean if uniform is None else redraw.factor(uniform))
        return Transmission(Kind.COVER, node, power_mw, *span_s)

    def steady_cover(self, span_s: tuple[float, float]) -> list[Transmission]:
        return [Transmission(Kind.COVER, *self.steady, *span_s)] if self.steady else []


def once_each(compute: Callable[[Item], Value], by_hop: Sequence[Item]) -> tuple[Value, ...]:
    """`compute` for each hop, but only once for hops that hold the same object."""
    done: dict[int, Value] = {}
    for item in by_hop:
        if id(item) not in done:
            done[id(item)] = compute(item)
    return tuple(done[id(item)] for item in by_hop)


def steady_jamming(network: Network, switched_on: Array) -> Jamming | None:
    """From the (nodes, lanes) switches."""
    if not network.redraw.steady_rows:
        return None
    node = network.interferers[:, None].repeat(switched_on.shape[1], axis=1)
    return Jamming(node, network.steady_mw * switched_on[network.interferers])


def make_plan(network: Network, routes: Routes, asked_dbm: Array, available: Array, steady: Jamming | None) -> Plan:
    """The plan for the jamming powers that were asked for: (helpers, lanes), or (hops, helpers, lanes)."""

    def jamming(hop: int) -> Jamming:
        sender, receiver = (_in_each_lane(ends[hop], available.shape[1]) for ends in (routes.senders, routes.receivers))
        asked = asked_dbm if asked_dbm.ndim == 2 else asked_dbm[hop]
        node, count = _list_jammers(asked, sender, receiver, network.relays, available)
        node = node if network.scenario.jamming.enabled else node[:0]
        return Jamming(node, allowed_mw(network, pick(asked, node), np.arange(len(node))[:, None] < count))

    return Plan(routes, for_each_hop(network, jamming, asked_dbm.ndim == 2), steady)


def for_each_hop(network: Network, jamming: Callable[[int], Jamming], asked_alike: bool) -> tuple[Jamming, ...]:
    """A relay is busy in both of its hops, so the same helpers are free in each."""
    if asked_alike and network.hops == 2 and not network.scenario.jamming.by_source:
        return (jamming(0),) * 2
    return tuple(map(jamming, range(network.hops)))


def is_free(helper: Node, sender: Node, receiver: Node, relays: int) -> Array:
    """A helper jams in no hop in which it sends. Relays are half-duplex, so they do not jam while receiving either."""
    return (helper != sender) & ((helper != receiver) | (helper >= relays))  # type: ignore[return-value]


def free_helpers(helper: Array, routes: Routes, hop: int, relays: int) -> Array:
    """Which of these helpers no flow needs in a hop, counted from 0."""
    each = (is_free(helper, route.senders[hop], route.receivers[hop], relays) for route in routes.flows)
    return reduce(np.logical_and, each)


def capped_mw(network: Network, asked_dbm: Array, jams: Array) -> Array:
    """Each helper's power, as far as its own cap or a fixed power decides it."""
    scenario = network.scenario
    if scenario.jamming.power_dbm is None:
        power_mw = from_db(asked_dbm.clip(-300, scenario.jammer_cap_dbm))
    else:
        power_mw = from_db(scenario.jamming.power_dbm)
    return np.asarray(power_mw * (jams & scenario.jamming.enabled))


def allowed_mw(network: Network, asked_dbm: Array, jams: Array) -> Array:
    """The powers that the `[jamming]` keys leave of those asked for; jammers are on the first axis."""
    scenario, power_mw = network.scenario, capped_mw(network, asked_dbm, jams)
    if scenario.jamming.total_power_dbm is not None:
        total_mw = from_db(scenario.jamming.total_power_dbm)
        power_mw *= total_mw / np.maximum(in_order_sum(power_mw), total_mw)
    return np.asarray(power_mw)


def _in_each_lane(node: Node, lanes: int) -> Array:
    return np.full((1, lanes), node) if isinstance(node, int) else node.reshape(-1, lanes)


_is_free = inlined(is_free)


@kernel
def _list_jammers(
    asked_dbm: Array, sender: Array, receiver: Array, relays: int, available: Array
) -> tuple[Array, Array]:
    """(rows, lanes) the helpers that jam, in order; and how many of those rows count in each lane."""
    helpers, lanes = asked_dbm.shape
    jams, count = np.empty((helpers, lanes), np.bool_), np.zeros(lanes, np.int64)
    for helper in range(helpers):
        asked, present, own = asked_dbm[helper], available[helper], jams[helper]
        for lane in range(lanes):
            own[lane] = (asked[lane] > -np.inf) & present[lane]
        for flow in range(len(sender)):
            sends, receives = sender[flow], receiver[flow]
            for lane in range(lanes):
                own[lane] &= _is_free(helper, sends[lane], receives[lane], relays)
        for lane in range(lanes):
            count[lane] += own[lane]
    rows = count.max()
    jammer = np.zeros((rows + 1, lanes), np.int64)
    for lane in range(lanes):
        row = np.uint64(0)
        # Every helper is written, and only a jammer is kept: a branch here would be mispredicted.
        for helper in range(helpers):
            jammer[row, lane] = helper
            row += np.uint64(jams[helper, lane])
    return jammer[:rows], count
