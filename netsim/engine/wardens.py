"""The colluding wardens."""

import numpy as np

from netsim.arrays import checked
from netsim.channel.air import Air
from netsim.engine.medium import Medium
from netsim.engine.messages import Judgement
from netsim.engine.setup import Setup
from netsim.processes.base import Events
from netsim.wardens.base import WardenFeedback, WardenStrategy
from netsim.wardens.explaining import reasons


def wardens(medium: Medium, strategy: WardenStrategy, setup: Setup) -> Events:
    """Pool the measurements, and decide once a hop. When a message is over, learn whether it was real."""
    shape, message_slots = (medium.lanes,), medium.network.scenario.source.message_slots
    design, judged_slots = setup.design, setup.judged_slots
    judgements: list[Judgement] = []
    while True:
        conduct = yield from medium.conduct
        slot, airs = int(medium.draws.slot[0]), list[Air]()
        earlier, judgements = judgements if slot % judged_slots and not strategy.judges_messages else [], []
        for index, used in enumerate(conduct.plan.routes.used):
            air = (yield from medium.hop_end).air
            airs.append(air)
            audible = [setup.recorded(medium.draws, each.hop) for each in airs] if setup.recorded else airs
            heard = conduct.fusion.heard(strategy, index + 1, conduct.agreement.sent_mw, audible)
            why = reasons(strategy, heard, airs) if medium.explains else None
            score = checked(strategy.score(heard), shape, strategy, "score")
            own, fitted = strategy.threshold(heard), design.thresholds[index] if design.thresholds else None
            threshold = checked(fitted.at(heard) if own is None and fitted else own, shape, strategy, "threshold")
            scores = np.stack([score, why.silent_score]) if why else score[None]
            if index + 1 in design.reversed_hops:
                scores, threshold = -scores, threshold if own is None else -threshold
            if earlier:
                before = earlier[index]
                scores = (
                    scores
                    + np.stack([before.score, before.reasons.silent_score if before.reasons else before.score])[
                        : len(scores)
                    ]
                )
                threshold = threshold + before.threshold
            why = why and why._replace(silent_score=scores[1])
            judgements.append(Judgement(heard, scores[0], threshold, (scores[0] > threshold) & used, why))
        medium.judgements.send(judgements)
        if strategy.remembers and (slot + 1) % message_slots == 0:
            strategy.observe(WardenFeedback(heard.replication, heard.slot, medium.activity.latest.by_flow.max(axis=0)))
