"""A scenario's nodes as a networkx graph: generated, or from a file or a user's graph."""

from netsim.topology.graph import build_graph, nodes_of_kind

__all__ = ["build_graph", "nodes_of_kind"]
