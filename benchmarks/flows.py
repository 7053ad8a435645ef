"""The cost of a slot as flows are added, with two relays for each."""

import timing

import netsim


def scenario(flows, routing):
    pairs = [{"source": [0, 5 * flow - 80], "destination": [100, 5 * flow - 80]} for flow in range(flows)]
    changes = {"flows": pairs, "topology.relays": max(8, 2 * flows), "routing": routing, "policy": "rrs"}
    return netsim.load("paper").with_changes(changes)


def us_a_slot(flows, routing):
    size = {"jobs": 1, "replications": 1000, "slots": max(200 // flows, 8)}
    netsim.run(each := scenario(flows, routing), replications=2, slots=2)
    return min(timing.seconds(lambda: netsim.run(each, **size)) for _ in range(3)) * 1e3 / size["slots"]


if __name__ == "__main__":
    counts = (1, 2, 4, 8, 16, 32)
    timing.header("Microseconds a slot, over flows² x hops", *(f"{flows} flow{'s' * (flows > 1)}" for flows in counts))
    for routing, hops in (("direct", 1), ("relay", 2), ({"kind": "shortest-path", "hops": 4}, 4)):
        name = routing if isinstance(routing, str) else routing["kind"]
        timing.row(f"`{name}`", *(f"{us_a_slot(flows, routing) / (flows**2 * hops):.3f}" for flows in counts))
