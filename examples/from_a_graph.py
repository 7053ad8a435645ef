"""Run on a networkx graph of your own, with one measured link."""

import networkx as nx

import netsim

graph = nx.grid_2d_graph(5, 3)
nx.set_node_attributes(graph, {(x, y): {"pos": (25 * x, 40 * y), "name": f"{'ABCDE'[x]}{y}"} for x, y in graph})
graph.add_node("spy", pos=(0, 130), name="spy")
roles = {"topology.source": "A1", "topology.destination": "E1", "topology.wardens": ["spy"]}

for wall_db in (None, 120):
    graph.add_edge((0, 1), "spy", path_loss_db=wall_db)
    result = netsim.run(netsim.Scenario().with_changes({"topology.graph": graph, **roles}), policy="max-min")
    print(f"measured loss {wall_db}: the source may send at {result.transmit_power_dbm.hop1:.1f} dBm")
