"""Turns the graph's placement rules into positions for each lane."""

from collections.abc import Callable
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.channel.network import Network
from netsim.errors import InputError
from netsim.physics.keyed import Draws, stream_key
from netsim.physics.motion import point_in_area
from netsim.scenario.values import to_point


def place_nodes(network: Network, draws: Draws) -> Array:
    """(nodes, 3, lanes) positions in metres; they depend on the replication, never on the slot."""
    draws = draws.at_slot(0)
    positions = np.zeros((len(network.names), 3, len(draws.slot)))
    laid_out: dict[str, list[int]] = {}
    for node, name in enumerate(network.names):
        rule = network.graph.nodes[name]
        if "position" in rule:
            positions[node, : len(rule["position"])] = np.array(rule["position"])[:, None]
        elif "area" in rule:
            positions[node, : len(rule["area"])] = point_in_area(
                rule["area"], draws.stream("position", network.keys[node])
            )
        else:
            laid_out.setdefault(rule["kind"], []).append(node)
    for kind, nodes in laid_out.items():
        layout = network.graph.nodes[network.names[nodes[0]]]["layout"]
        positions[nodes] = _call_layout(layout, kind, len(nodes), draws)
    return positions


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
