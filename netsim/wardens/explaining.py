"""Why a strategy scored as it did, found by scoring the hop again with something changed. Only traces ask."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.channel.air import Air, Audible
from netsim.channel.measuring import Radiometers
from netsim.copying import copy_of
from netsim.wardens.base import WardenStrategy
from netsim.wardens.heard import Heard

_MOST_TRIED = 8  # In a larger group, all who listen are taken to count.


class Reasons(NamedTuple):
    silent_score: Array  # (lanes,) without this slot's signals.
    scored: Array  # (listeners, lanes) whose readings the score rests on.


def reasons(strategy: WardenStrategy, heard: Heard, airs: Sequence[Air]) -> Reasons:
    """Call it before the strategy scores. Only copies are asked, so the strategy itself sees nothing of this."""

    def score(*changed: Audible) -> Array:
        again = Heard(heard._group, heard.hop, heard._power_mw, changed, strategy.knows_fading, [])
        return np.asarray((copy_of(strategy) if strategy.remembers else stateless).score(again), float)

    stateless, listening = copy_of(strategy), heard.warden.T >= 0
    scored = listening
    if 1 < len(listening) <= _MOST_TRIED:
        usual = score(*airs)
        moves = np.stack([score(*airs[:-1], _Louder(airs[-1], place)) != usual for place in range(len(listening))])
        scored = np.where(moves.any(axis=0), moves, listening)  # A vote need not move at all.
    return Reasons(score(*(air.without_signals() for air in airs)), scored)


@dataclass(frozen=True)
class _Louder:
    """A hop in which one listener measures a trace more energy."""

    air: Air
    place: int

    def energy(self, radiometers: Radiometers) -> Array:
        energy = self.air.energy(radiometers).copy()
        energy[self.place] *= 1 + 1e-5
        return energy

    def covariance(self, radiometers: Radiometers) -> Array:
        return self.air.covariance(radiometers)

    def samples(self, radiometers: Radiometers) -> Array:
        return self.air.samples(radiometers)
