"""A scenario's nodes as a networkx graph, from which the medium is built."""

from collections.abc import Iterator
from typing import Any

import networkx as nx

from netsim.scenario import Scenario
from netsim.scenario.values import Area, Placement, count_of
from netsim.topology.outside import outside_graph


def build_graph(scenario: Scenario) -> nx.Graph:
    """Each node has a `kind`, and one of: a `position`, an `area` to be placed in, a `layout` function.

    Edges are those that a file lists; one may hold a measured `path_loss_db`. The graph's own attributes say whether
    it `lists_links` for routes to keep to, what a file held that was `unused`, `notes` for the results, and the names at
    the two ends of its `flows`.
    """
    topology = scenario.topology
    if topology.from_outside:
        return outside_graph(topology, scenario.flows)
    flows = scenario.every_flow
    ends = [(f"S{number}", f"D{number}") for number in range(1, len(flows) + 1)] if len(flows) > 1 else [("S", "D")]
    graph = nx.Graph(unused=[], notes=[], lists_links=False, flows=ends)
    for flow, (source, destination) in zip(flows, ends, strict=True):
        graph.add_node(source, kind="source", position=flow.source)
        graph.add_node(destination, kind="destination", position=flow.destination)
    graph.add_nodes_from(_nodes("relay", topology.relays, topology.relay_area))
    graph.add_nodes_from(_nodes("jammer", topology.jammers, topology.relay_area))
    area = topology.interferer_area or topology.relay_area
    graph.add_nodes_from(_nodes("interferer", topology.room_for_interferers, area))
    graph.add_nodes_from(_nodes("warden", topology.wardens, topology.warden_area))
    return graph


def nodes_of_kind(graph: nx.Graph, kind: str) -> list[str]:
    return [name for name, node_kind in graph.nodes(data="kind") if node_kind == kind]


def _nodes(kind: str, placement: Placement, area: Area) -> Iterator[tuple[str, dict[str, Any]]]:
    for index in range(count_of(placement)):
        rule: dict[str, Any]
        if isinstance(placement, tuple):
            rule = {"position": placement[index]}
        else:
            rule = {"layout": placement} if callable(placement) else {"area": area}
        yield f"{kind[0].upper()}{index + 1}", {"kind": kind, **rule}
