"""What a policy was trained on, and whether a later scenario lies within it."""

import math
from collections.abc import Sequence

from netsim.network.network import Network

Coverage = dict[str, tuple[float, float] | list[str]]
_OF_VERSION_1: Coverage = {"flows": (1, 1), "hops": (2, 2), "control.rounds": (1, 1)}  # Which did not list these.


def _traits(network: Network) -> dict[str, float | str]:
    scenario = network.scenario
    first = network.flows[0]
    ends = [
        (*network.graph.nodes[network.names[node]]["position"], 0)[:3] for node in (first.source, first.destination)
    ]
    channel, distance_m = scenario.channel, max(math.dist(*ends), 1)
    loss_db = channel.reference_loss_db + 10 * channel.path_loss_exponent * math.log10(distance_m)
    return {
        "relays and jammers": network.helpers,
        "flows": len(network.sources),
        "hops": network.hops,
        "control.rounds": scenario.control.rounds,
        "wardens": network.wardens,
        "wardens.colluding": network.colluding,
        "covertness.epsilon": scenario.covertness.epsilon,
        "samples a hop": network.radiometer.samples,
        "source.max_power_dbm": scenario.sender_cap_dbm,
        "jamming.max_power_dbm": scenario.jammer_cap_dbm,
        "radio.sinr_threshold_db": scenario.radio.sinr_threshold_db,
        "channel.path_loss_exponent": scenario.channel.path_loss_exponent,
        "path loss from S to D in dB": loss_db,
        "relay noise in dBm": 10 * math.log10(network.relay_noise_mw),
        "destination noise in dBm": 10 * math.log10(network.destination_noise_mw),
        "warden noise in dBm": 10 * math.log10(network.warden_noise_mw),
        "csi.error_db": scenario.csi.error_db,
        "csi.delay_slots": scenario.csi.delay_slots,
        "channel.fading": scenario.channel.fading.kind.lower(),
        "radio.rate_model": scenario.radio.rate_model.kind.lower(),
        "radio.waveform": scenario.waveform,
        "source power": "the budget" if scenario.source.power_dbm is None else "fixed",
        "jamming power": "chosen" if scenario.jamming.power_dbm is None else "fixed",
    }


def coverage_of(networks: Sequence[Network]) -> Coverage:
    """For each trait, the range of its numbers or the list of its words."""
    traits = [_traits(network) for network in networks]
    coverage: Coverage = {}
    for name, first in traits[0].items():
        if isinstance(first, str):
            coverage[name] = sorted({str(own[name]) for own in traits})
        else:
            values = [float(own[name]) for own in traits]
            coverage[name] = (min(values), max(values))
    return coverage


def outside(coverage: Coverage, network: Network) -> list[str]:
    """The ways in which a network lies outside a coverage."""
    found = []
    for name, value in _traits(network).items():
        known = (_OF_VERSION_1 | coverage).get(name)
        if isinstance(known, list) and value not in known:
            found.append(f"{name} {value} (trained on {', '.join(known)})")
        elif isinstance(known, tuple) and not isinstance(value, str):
            low, high = known
            if not low - 1e-9 <= value <= high + 1e-9:
                span = f"{low:.3g}" if low == high else f"{low:.3g} to {high:.3g}"
                found.append(f"{name} {value:.3g} (trained on {span})")
    return found
