"""A trust score for each helper, from what honest nodes can observe. Those below a threshold are shut out."""

import numpy as np
import simpy

from netsim.arrays import Array
from netsim.engine.clock import Phase, Process, until
from netsim.engine.medium import Medium, Slot
from netsim.physics.link import in_order_sum

_SURE_SIGMAS, _MATCH_SIGMAS = 5.0, 3.0


def trust(env: simpy.Environment, medium: Medium) -> Process:
    """Each offence halves a helper's trust. Offences fade, so a helper that was shut out gets another chance."""
    network = medium.network
    settings, message_slots = network.scenario.trust, network.scenario.source.message_slots
    offences, lanes = np.zeros(medium.trust.shape), np.arange(medium.lanes)
    while True:
        yield until(env, Phase.REVIEW)
        slot = medium.slot
        offences *= 0.5 ** (1 / settings.recovery_slots)
        # The source knows both SINRs, so it knows when an acknowledgement was due.
        due = slot.sent[0] & slot.receptions[0].decodable & slot.receptions[1].decodable
        offences[slot.forwarder, lanes] += due & ~slot.sent[1]
        if slot.bids is not slot.honest_bids:
            # All hear the winner's two gains, and so can work out what it should have bid.
            offences[slot.forwarder, lanes] += (
                slot.has_forwarder & (slot.bids != slot.honest_bids)[slot.forwarder, lanes]
            )
        if len(slot.plan.jammer):
            suspect, blamed = _missing_jammer(medium, slot)
            offences[suspect, lanes] += blamed
        # Acting within a message would let the plan show that the message is real.
        if (slot.links.draws.slot[0] + 1) % message_slots == 0:
            medium.set_trust(np.exp2(-offences))


def _missing_jammer(medium: Medium, slot: Slot) -> tuple[Array, Array]:
    """In hop 1 the destination hears only jamming. A shortfall that matches one jammer's part points to it."""
    network, links, jammer = medium.network, slot.links, slot.plan.jammer
    gain = links.gain(jammer, network.destination) / network.destination_noise_mw
    planned = links.redrawn(1, jammer, slot.plan.jam_mw) * gain
    reading = network.radiometer.draw(links.draws.stream("noise/destination"))
    expected, heard = (in_order_sum(planned), reading.energy(in_order_sum(slot.receptions[0].jam_mw * gain)) - 1)
    spread, shortfall = np.sqrt(network.radiometer.variance(expected, np.zeros(1))), expected - heard
    suspect, blamed = np.zeros(medium.lanes, int), shortfall > _SURE_SIGMAS * spread
    lanes = np.flatnonzero(blamed)
    mismatch = np.abs(shortfall[lanes] - planned[:, lanes])
    suspect[lanes] = jammer[mismatch.argmin(axis=0), lanes]
    blamed[lanes] = mismatch.min(axis=0) < _MATCH_SIGMAS * spread[lanes]
    return suspect, blamed
