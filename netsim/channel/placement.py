"""Turns the graph's placement rules into positions for each lane."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from netsim.arrays import Array
from netsim.channel.channel import Channel
from netsim.errors import InputError
from netsim.numerics.keyed import Draws, Stream, stream_key
from netsim.scenario.values import Area, to_point


def place_nodes(channel: Channel, draws: Draws) -> Array:
    """(nodes, 3, lanes) positions in metres; they depend on the replication, never on the slot."""
    draws = draws.at_slot(0)
    positions = np.zeros((len(channel.names), 3, len(draws.slot)))
    laid_out: dict[str, list[int]] = {}
    for node, name in enumerate(channel.names):
        rule = channel.graph.nodes[name]
        if "position" in rule:
            positions[node, : len(rule["position"])] = np.array(rule["position"])[:, None]
        elif "area" in rule:
            _place_in_area(positions[node], rule["area"], draws.stream("position", channel.keys[node]))
        else:
            laid_out.setdefault(rule["kind"], []).append(node)
    for kind, nodes in laid_out.items():
        layout = channel.graph.nodes[channel.names[nodes[0]]]["layout"]
        positions[nodes] = _call_layout(layout, kind, len(nodes), draws)
    return positions


def _place_in_area(position_m: Array, area: Area, random: Stream) -> None:
    """Fill (3, lanes) with uniform points."""
    shares = [*random.uniform_pair(), *([random.named("height").uniform()] if len(area) == 3 else [])]
    for along_m, (low, high), share in zip(position_m, area, shares, strict=False):
        np.multiply(share, high - low, out=along_m)
        along_m += low


def nodes_present(channel: Channel, draws: Draws) -> Array:
    """(nodes, lanes) who exists. A Poisson field has room for more interferers than any replication holds."""
    present = np.ones((len(channel.names), len(draws.slot)), bool)
    expected = channel.scenario.topology.expected_interferers
    if expected is not None:
        order = np.arange(len(channel.interferers))
        present[channel.interferers] = (
            draws.at_slot(0).stream("interferers").uniform() > special.pdtr(order, expected)[:, None]
        )
    return present


def _call_layout(layout: Callable[..., Any], kind: str, count: int, draws: Draws) -> Array:
    replications, lane_of = np.unique(draws.replication, return_inverse=True)
    positions = np.zeros((count, 3, len(replications)))
    key = int(stream_key(draws.seed, f"layout/{kind}"))
    for column, replication in enumerate(replications):
        returned = layout(np.random.default_rng([key, replication]))
        try:
            points = np.array([(*to_point(point), 0.0)[:3] for point in returned])
        except ValueError as error:
            raise InputError(f"topology.{kind}s: the layout function must {error}.") from None
        if len(points) != count:
            raise InputError(f"topology.{kind}s: the layout function must always return {count} positions.")
        positions[..., column] = points
    return positions[..., lane_of]
