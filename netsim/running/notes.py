"""Remarks on a run's settings, which its result shows."""

from collections.abc import Iterator

from netsim.engine.setup import Setup
from netsim.network.network import Network


def notes_on(setup: Setup, replications: int) -> Iterator[str]:
    network = setup.network
    yield from network.graph.graph["notes"]
    yield from setup.policy.notes(network) if setup.policy else ()
    if setup.traffic and replications == 1:
        yield "a queue ties a replication's slots together, so one has no intervals. Run more."
    elif network.random_layout and replications == 1:
        yield "one replication is one random layout, so there are no intervals. Run more."
    if network.moves and network.scenario.radio.slot_interval_s is None:
        yield "slots follow each other without a gap, so nodes barely move. See radio.slot_interval_s."
    silent = [network.names[node] for node in network.interferers.tolist() if node not in setup.processes]
    if silent and not network.steady_mw:
        names = ", ".join(silent[:8]) + (", ..." if len(silent) > 8 else "")
        yield f"these interferers are silent: {names}. Set interference.power_dbm, or give them a process."
    yield from _on_names(network)
    yield from _on_keys(network)


def _on_names(network: Network) -> Iterator[str]:
    scenario = network.scenario
    ends = [end for link in scenario.channel.links for end in link.between]
    for table, keys in (("channel.links", ends), ("motion", scenario.motion), ("processes", scenario.processes)):
        for key in dict.fromkeys(keys):
            if not network.by_node({key: None}, table):
                yield f"{table} names {key}, and this network has none."
    for link in scenario.channel.links:
        nodes = network.by_node(dict.fromkeys(link.between), "channel.links")
        if nodes and min(nodes) >= network.first_warden and not scenario.processes:
            yield f"channel.links names {' and '.join(link.between)}, and nothing passes between wardens."


def _on_keys(network: Network) -> Iterator[str]:
    """Keys that were changed, and that act only together with another."""
    scenario, insiders = network.scenario, network.scenario.insiders
    for table, keys, needs, has_it in (
        ("trust", ("threshold", "recovery_slots"), "trust.enabled = true", scenario.trust.enabled),
        ("channel", ("impulse_power_db",), "channel.impulse_share", scenario.channel.impulse_share),
        ("topology", ("warden_area",), "a count as topology.wardens", isinstance(scenario.topology.wardens, int)),
        ("radio", ("self_interference_db",), "jamming.full_duplex or a process", network.self_gain is not None),
        ("insiders", ("chance", "until_slot"), "a traitor", insiders.drop or insiders.lie or insiders.silent),
    ):
        section = getattr(scenario, table)
        for key in () if has_it else keys:
            if getattr(section, key) != section.known_keys()[key].default:
                yield f"{table}.{key} has no effect without {needs}."
