"""The colluding wardens."""

import numpy as np

from netsim.arrays import Array, checked
from netsim.channel.air import Air
from netsim.engine.medium import Medium
from netsim.engine.messages import Judgement
from netsim.engine.setup import Setup
from netsim.processes.base import Events
from netsim.wardens.base import WardenFeedback, WardenStrategy
from netsim.wardens.explaining import Reasons, reasons
from netsim.wardens.heard import Heard


class Wardens:
    def __init__(self, medium: Medium, strategy: WardenStrategy, setup: Setup) -> None:
        self._medium, self._strategy, self._setup = medium, strategy, setup
        self._added_slots = 1 if strategy.judges_messages else setup.judged_slots
        self._sums: dict[int, tuple[Array, Array]] = {}  # Each hop's scores and thresholds in the window so far.

    def listen(self) -> Events:
        """Pool the measurements, and decide once a hop. When a message is over, learn whether it was real."""
        medium, strategy, recorded = self._medium, self._strategy, self._setup.recorded
        conduct = yield from medium.conduct
        airs, judgements = list[Air](), list[Judgement]()
        for hop, used in enumerate(conduct.plan.routes.used, start=1):
            airs.append((yield from medium.hop_end).air)
            audible = [recorded(medium.draws, air.hop) for air in airs] if recorded else airs
            heard = conduct.fusion.heard(strategy, hop, conduct.agreement.sent_mw, audible)
            why = reasons(strategy, heard, airs) if medium.explains else None
            judgements.append(self._judge(heard, used, why))
        medium.judgements.send(judgements)

        slots_done = int(medium.draws.slot[0]) + 1
        if slots_done % self._added_slots == 0:
            self._sums.clear()
        if strategy.remembers and slots_done % medium.network.scenario.source.message_slots == 0:
            strategy.observe(WardenFeedback(heard.replication, heard.slot, medium.activity.latest.by_flow.max(axis=0)))

    def _judge(self, heard: Heard, used: Array, why: Reasons | None) -> Judgement:
        strategy, design, shape = self._strategy, self._setup.design, (heard.lanes,)
        score = checked(strategy.score(heard), shape, strategy, "score")
        own = strategy.threshold(heard)
        fitted = design.thresholds[heard.hop - 1] if design.thresholds else None
        threshold = checked(fitted.at(heard) if own is None and fitted else own, shape, strategy, "threshold")
        scores = np.stack([score, why.silent_score]) if why else score[None]
        if heard.hop in design.reversed_hops:
            scores, threshold = -scores, threshold if own is None else -threshold
        if heard.hop in self._sums:
            earlier_scores, earlier_threshold = self._sums[heard.hop]
            scores, threshold = scores + earlier_scores, threshold + earlier_threshold
        self._sums[heard.hop] = scores, threshold
        why = why and why._replace(silent_score=scores[1])
        return Judgement(heard, scores[0], threshold, (scores[0] > threshold) & used, why)
