"""A trust score for each helper, from what honest nodes can observe. Those below a threshold are shut out."""

from itertools import pairwise

import numpy as np

from netsim.arrays import Array, in_order_sum
from netsim.channel.air import ANY_TIME
from netsim.engine.medium import Medium
from netsim.engine.messages import OFFENCES, Conduct
from netsim.network.network import Network
from netsim.numerics.keyed import of_flow
from netsim.processes.base import Events

_SURE_SIGMAS, _MATCH_SIGMAS = 5.0, 3.0


def trust(medium: Medium) -> Events:
    """Each offence halves a helper's trust. Offences fade, so a helper that was shut out gets another chance."""
    network = medium.network
    settings, message_slots = network.scenario.trust, network.scenario.source.message_slots
    offences, lanes = np.zeros((network.helpers, medium.lanes)), np.arange(medium.lanes)
    blame = medium.switches.blame
    while True:
        hops = yield from medium.slot_end
        conduct, bids = medium.conduct.latest, medium.bids.latest
        offences *= 0.5 ** (1 / settings.recovery_slots)
        routes = conduct.plan.routes
        dropped, lied, missing = np.zeros((len(OFFENCES), *offences.shape), bool)
        # A source knows every hop's SINR, so it knows when an acknowledgement was due; and the next node heard nothing.
        would_pass = [hop.decodable | ~used for hop, used in zip(hops, routes.used_by_flow, strict=True)]
        due = hops[0].sent & np.all(would_pass, axis=0)
        for relays, (received, passed_on) in zip(routes.relays if network.relays else (), pairwise(hops), strict=False):
            for flow, (relay, kept) in enumerate(zip(relays, due & received.sent & ~passed_on.sent, strict=True)):
                dropped[relay, lanes] |= (relay >= 0) & kept
                if bids and bids.announced is not bids.honest:
                    # All hear a winner's two gains, and so can work out what it should have bid.
                    lied[relay, lanes] |= (relay >= 0) & (bids.announced[flow] != bids.honest[flow])[relay, lanes]
        if len(conduct.plan.jamming[0].node):
            for own in network.flows:
                suspect, blamed = _missing_jammer(own, conduct)
                missing[suspect, lanes] |= blamed
        for offended in (dropped, lied, missing):
            offences += offended
        blame = np.where(
            dropped | lied | missing, np.packbits([dropped, lied, missing], axis=0, bitorder="little")[0], blame
        )
        # Acting within a message would let the plan show that the message is real.
        if (int(medium.draws.slot[0]) + 1) % message_slots == 0:
            medium.switches.trust, medium.switches.blame = np.exp2(-offences), blame


def _missing_jammer(network: Network, conduct: Conduct) -> tuple[Array, Array]:
    """In hop 1 a flow's destination measures the jamming. A shortfall that matches one jammer's part points to it."""
    links, jammer = conduct.slot.links, conduct.plan.jamming[0].node
    gain = links.gain(jammer, network.destination) / network.destination_noise_mw
    planned, sent = (
        plan.helpers_cover(1, network, links.draws, ANY_TIME).power_mw * gain
        for plan in (conduct.agreement.plan, conduct.plan)
    )
    reading = network.radiometer.draw(links.draws.stream(of_flow("noise/destination", network.flow)))
    expected, heard = in_order_sum(planned), reading.energy(in_order_sum(sent)) - 1
    spread = np.sqrt(network.radiometer.variance(expected, np.zeros(1)))
    shortfall = expected - heard
    suspect, blamed = np.zeros(len(heard), int), shortfall > _SURE_SIGMAS * spread
    lanes = np.flatnonzero(blamed)
    mismatch = np.abs(shortfall[lanes] - planned[:, lanes])
    suspect[lanes] = jammer[mismatch.argmin(axis=0), lanes]
    blamed[lanes] = mismatch.min(axis=0) < _MATCH_SIGMAS * spread[lanes]
    return suspect, blamed
