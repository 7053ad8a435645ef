"""The sources, one for each flow."""

import numpy as np

from netsim.arrays import Array
from netsim.engine.medium import Medium
from netsim.engine.messages import Activity
from netsim.network.network import Network
from netsim.numerics.keyed import Draws
from netsim.processes.base import Events


def sources(medium: Medium, judged_slots: int) -> Events:
    """Each sends in the first hop, if it has a message."""
    agreement = yield from medium.agreement
    plan = agreement.plan
    power_mw = agreement.sent_mw
    active = draw_activity(medium.network, medium.draws)
    for flow, queue in medium.queues.items():
        active[flow - 1] = queue.open_slot(medium.env.now)
    alike = (active == active[0]).all(axis=0)
    if medium.step % judged_slots:
        before = medium.activity.latest
        alike &= before.alike & (active[0] == before.by_flow[0])
    medium.activity.send(Activity(active, alike))
    hop = yield from medium.hop_start
    medium.transmit(plan.signal(1, power_mw, active & plan.routes.used_by_flow[0], hop.span_s))


def draw_activity(network: Network, draws: Draws) -> Array:
    """(flows, lanes) by each flow's coin."""
    slots = network.scenario.source.message_slots
    flows = np.arange(len(network.sources))[:, None]
    message = draws if slots == 1 else draws.at_slot(draws.slot // slots)
    return np.asarray(message.stream("activity", flows).uniform() < network.activities)
