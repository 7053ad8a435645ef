"""The relays and the other helpers. Each lane has its own winner, so one process acts for all of them."""

from netsim.engine.insiders import Insiders
from netsim.engine.medium import Medium
from netsim.engine.messages import Bids, Conduct
from netsim.engine.orders import Orders
from netsim.processes.base import Events


def relays(medium: Medium, orders: Orders, insiders: Insiders) -> Events:
    """Bid, hear the routes, and announce any jamming. Then in each hop jam, or receive and forward."""
    network = medium.network
    slot = yield from medium.slot_start
    draws = slot.links.draws
    bids = orders.bids(slot.sensing) if network.holds_election else None
    medium.bids.send(None if bids is None else Bids(insiders.announced(bids, draws), bids))

    routes = yield from medium.election
    medium.announcements.send(orders.jamming_dbm(slot.sensing, routes))

    agreement = yield from medium.agreement
    plan, drops = insiders.really_sent(agreement.plan, draws), insiders.drops(routes, draws)
    medium.conduct.send(Conduct(slot, agreement, plan, drops))

    holding = None  # Where the next sender of each flow has decoded the message.
    for index, used in enumerate(routes.used_by_flow):
        hop, span_s = yield from medium.hop_start
        medium.transmit(plan.helpers_cover(hop, network, draws, span_s))
        if holding is not None:
            forwards = holding & used if drops is None else holding & used & ~drops[index - 1]
            medium.transmit(plan.signal(hop, agreement.sent_mw, forwards, span_s))
        holding = (yield from medium.hop_end).decoded
