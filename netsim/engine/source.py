"""The source."""

from netsim.arrays import Array
from netsim.engine.medium import Medium
from netsim.network.network import Network
from netsim.numerics.keyed import Draws
from netsim.processes.base import Events


def source(medium: Medium) -> Events:
    while True:
        agreement = yield from medium.agreement
        plan, power_mw = agreement.plan, agreement.sent_mw
        active = (
            medium.queue.open_slot(medium.step, medium.env.now)
            if medium.queue
            else draw_activity(medium.network, medium.draws)
        )
        medium.activity.send(active)
        hop = yield from medium.hop_start
        medium.transmit(plan.signal(1, power_mw, active & plan.route.used[0], hop.span_s))


def draw_activity(network: Network, draws: Draws) -> Array:
    settings = network.scenario.source
    message = draws if settings.message_slots == 1 else draws.at_slot(draws.slot // settings.message_slots)
    return message.stream("activity").uniform() < settings.activity
