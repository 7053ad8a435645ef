"""The colluding wardens."""

from netsim.arrays import checked
from netsim.channel.air import Audible
from netsim.engine.medium import Medium
from netsim.engine.messages import Judgement
from netsim.engine.setup import Setup
from netsim.processes.base import Events
from netsim.wardens.base import WardenFeedback, WardenStrategy


def wardens(medium: Medium, strategy: WardenStrategy, setup: Setup) -> Events:
    """Pool the measurements, and decide once a hop. When a message is over, learn whether it was real."""
    shape, message_slots = (medium.lanes,), medium.network.scenario.source.message_slots
    design, judged_slots = setup.design, setup.judged_slots
    judgements: list[Judgement] = []
    while True:
        conduct = yield from medium.conduct
        slot, airs = int(medium.draws.slot[0]), list[Audible]()
        earlier, judgements = judgements if slot % judged_slots and not strategy.judges_messages else [], []
        for index, used in enumerate(conduct.plan.routes.used):
            air = (yield from medium.hop_end).air
            airs.append(setup.recorded(medium.draws, air.hop) if setup.recorded else air)
            heard = conduct.fusion.heard(strategy, index + 1, conduct.agreement.sent_mw, airs)
            score = checked(strategy.score(heard), shape, strategy, "score")
            own, fitted = strategy.threshold(heard), design.thresholds[index] if design.thresholds else None
            threshold = checked(fitted.at(heard) if own is None and fitted else own, shape, strategy, "threshold")
            if index + 1 in design.reversed_hops:
                score, threshold = -score, threshold if own is None else -threshold
            if earlier:
                score, threshold = score + earlier[index].score, threshold + earlier[index].threshold
            judgements.append(Judgement(heard, score, threshold, (score > threshold) & used))
        medium.judgements.send(judgements)
        if strategy.remembers and (slot + 1) % message_slots == 0:
            strategy.observe(WardenFeedback(heard.replication, heard.slot, medium.activity.latest.by_flow.max(axis=0)))
