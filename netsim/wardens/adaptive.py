from collections import deque
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.wardens.base import OwnZeroThreshold, WardenFeedback, WardenStrategy
from netsim.wardens.egc import EqualGain
from netsim.wardens.heard import Heard
from netsim.wardens.hop_difference import HopDifference
from netsim.wardens.vote import Vote


class Adaptive(OwnZeroThreshold):
    """A weighted vote of strategies, which shifts to those that were right once it learns the truth.

    Args:
        strategies: objects with thresholds of their own. Default: egc, the OR and AND votes,
            and hop-difference unless jammers redraw their power.
        delay: how many messages later the wardens learn whether one was real.
        rate: a strategy that erred keeps exp(-rate) of its weight.
    """

    def __init__(
        self,
        strategies: Sequence[WardenStrategy] | None = None,
        delay: Annotated[int, Field(ge=0)] = 5,
        rate: Annotated[float, Field(ge=0, le=100)] = 0.5,
    ) -> None:
        self.strategies, self.delay, self.rate = list(strategies or ()), delay, rate
        self._votes: dict[int, Array] = {}
        self._waiting: deque[Array] = deque()

    @property
    def wraps(self) -> Sequence[WardenStrategy]:
        return self.strategies

    def prepare(self, network: Network) -> None:
        for strategy in self.strategies:
            strategy.prepare(network)
        if not self.strategies:  # Left unprepared, these keep their own thresholds on every channel.
            self.strategies = [EqualGain(), Vote("or"), Vote("and"), *([] if network.redraw else [HopDifference()])]
        self.knows_fading = any(strategy.knows_fading for strategy in self.strategies)
        self._errors = np.zeros((network.hops, len(self.strategies), 1))  # Gains a column for each lane.
        # An error counts for more on the rarer hypothesis, as it does in P_FA + P_MD.
        activity = min(max(1 - float(np.prod(1 - network.activities)), 0.05), 0.95)
        self._cost = 0.5 / (1 - activity), 0.5 / activity

    def weights(self, hop: int) -> Array:
        """(strategies, lanes) each strategy's share of the vote."""
        errors = self._errors[hop - 1]
        weight = np.exp(-self.rate * (errors - errors.min(axis=0)))
        return np.asarray(weight / weight.sum(axis=0))

    def score(self, heard: Heard) -> Array:
        votes = self._votes[heard.hop] = np.stack([_decision(strategy, heard) for strategy in self.strategies])
        return np.asarray((self.weights(heard.hop) * votes).sum(axis=0) - 0.5)

    def observe(self, feedback: WardenFeedback) -> None:
        erred = np.stack(list(self._votes.values())) != feedback.active
        self._waiting.append(erred * np.where(feedback.active, self._cost[1], self._cost[0]))
        if len(self._waiting) > self.delay:
            self._errors = self._errors + self._waiting.popleft()
        for strategy in self.strategies:
            strategy.observe(feedback)


def _decision(strategy: WardenStrategy, heard: Heard) -> Array:
    score, threshold = strategy.score(heard), strategy.threshold(heard)
    if threshold is None:
        raise InputError(f"adaptive: {type(strategy).__name__} has no threshold of its own. Give it one.")
    return np.asarray(score > threshold)
