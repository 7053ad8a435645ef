"""One SimPy process for each party."""

import numpy as np
import simpy

from netsim.arrays import Array, checked
from netsim.channel.cover import Cover, Exposure
from netsim.channel.network import Network
from netsim.channel.plan import elect, make_plan
from netsim.engine.clock import Phase, Process, until
from netsim.engine.design import Design
from netsim.engine.insiders import Insiders
from netsim.engine.medium import Judgement, Medium
from netsim.errors import PartError
from netsim.physics.keyed import Draws
from netsim.policies.base import Actor, Planner
from netsim.policies.central_view import CentralView
from netsim.policies.views import BidView, JamView
from netsim.wardens.base import WardenStrategy
from netsim.wardens.watch import Watch


def source(env: simpy.Environment, medium: Medium) -> Process:
    while True:
        yield until(env, Phase.HOP1)
        slot = medium.slot
        slot.active = draw_activity(medium.network, slot.links.draws)
        medium.transmit(slot.active & slot.has_forwarder)


def draw_activity(network: Network, draws: Draws) -> Array:
    settings = network.scenario.source
    message = draws if settings.message_slots == 1 else draws.at_slot(draws.slot // settings.message_slots)
    return message.stream("activity").uniform() < settings.activity


def relay(env: simpy.Environment, medium: Medium, number: int, actor: Actor) -> Process:
    """A relay or a dedicated jammer, which hosts its own actor."""
    shape = (medium.lanes,)
    while True:
        if number < medium.network.relays:
            yield until(env, Phase.BID)
            bid = actor.bid(BidView(medium.slot.sensing, number))
            medium.slot.bids[number] = checked(bid, shape, actor, "bid")
        yield until(env, Phase.JAM)
        jam_dbm = actor.jam(JamView(medium.slot.sensing, number))
        if np.asarray(jam_dbm).dtype == bool:
            raise PartError(f"{type(actor).__name__}.jam returned true or false; expected dBm, or -inf to stay idle.")
        medium.slot.asked_dbm[number] = checked(jam_dbm, shape, actor, "jam")


def planner(env: simpy.Environment, medium: Medium, policy: Planner, design: Design) -> Process:
    """Hands the relays their bids and powers."""
    network, lanes = medium.network, medium.lanes
    while True:
        yield until(env, Phase.PLAN)
        slot = medium.slot
        plan = policy.plan(CentralView(slot.sensing, design.trim))
        if not (isinstance(plan, tuple) and len(plan) == 2):
            raise PartError(f"{type(policy).__name__}.plan must return a pair: (forwarder, jam_dbm).")
        slot.bids[:] = np.arange(network.relays)[:, None] == checked(plan[0], (lanes,), policy, "plan")
        if not slot.bids.any(axis=0).all():
            raise PartError(f"{type(policy).__name__}.plan must name forwarders from 0 to {network.relays - 1}.")
        slot.asked_dbm[:] = checked(plan[1], (lanes, network.helpers), policy, "plan").T


def control_channel(env: simpy.Environment, medium: Medium, design: Design) -> Process:
    """Makes the winner known, and then the plan, from which both senders work out their budgets."""
    network, insiders = medium.network, Insiders(medium.network)
    while True:
        yield until(env, Phase.ELECT)
        slot, draws = medium.slot, medium.slot.links.draws
        slot.honest_bids, slot.bids = slot.bids, insiders.announced(slot.bids, draws)
        slot.forwarder, slot.has_forwarder = elect(slot.bids, slot.available)
        slot.sensing.forwarder, slot.drops = slot.forwarder, insiders.drops(slot.forwarder, draws)
        yield until(env, Phase.BUDGET)
        plan = slot.plan = make_plan(network, slot.forwarder, slot.asked_dbm, slot.available)
        known, true = slot.sensing.links.layout, slot.links.layout
        exposure = Exposure.of(*known.to_wardens_at_worst, plan.forwarder, plan.jammer)
        slot.cover = Cover(network, exposure, plan.jam_mw)
        slot.power_mw = slot.cover.sender_power_mw(design.trim)

        sent = slot.jamming = insiders.really_sent(plan, draws)
        at_wardens = slot.true_cover = slot.cover if sent is plan else Cover(network, exposure, sent.jam_mw)
        if true is not known:
            at_wardens = Cover(
                network, Exposure.of(true.to_wardens, true.to_wardens, plan.forwarder, plan.jammer), sent.jam_mw
            )
        slot.watch = Watch(slot.links, sent, at_wardens, slot.log)


def forwarder(env: simpy.Environment, medium: Medium) -> Process:
    """The radio of whichever relay won in each lane: it decodes and forwards."""
    while True:
        yield until(env, Phase.HOP1_END)
        slot = medium.slot
        medium.receive(1, slot.forwarder, medium.network.relay_noise_mw)
        yield until(env, Phase.HOP2)
        decoded = slot.sent[0] & slot.receptions[0].decodable
        medium.transmit(decoded if slot.drops is None else decoded & ~slot.drops)


def destination(env: simpy.Environment, medium: Medium) -> Process:
    while True:
        yield until(env, Phase.HOP2_END)
        medium.receive(2, medium.network.destination, medium.network.destination_noise_mw)


def wardens(env: simpy.Environment, medium: Medium, strategy: WardenStrategy, design: Design) -> Process:
    """The colluding wardens, who pool their measurements and decide once a hop."""
    shape = (medium.lanes,)
    while True:
        for hop, phase in ((1, Phase.HOP1_END), (2, Phase.HOP2_END)):
            yield until(env, phase)
            slot = medium.slot
            heard = slot.watch.heard(strategy, hop, slot.power_mw, slot.sent)
            score = checked(strategy.score(heard), shape, strategy, "score")
            own, fitted = strategy.threshold(heard), design.thresholds[hop - 1]
            threshold = checked(fitted.at(heard) if own is None and fitted else own, shape, strategy, "threshold")
            slot.judgements.append(Judgement(heard, score, threshold, score > threshold))
