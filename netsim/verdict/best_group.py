"""The opponent on a channel where the calculated budget is only a start: `egc`, with every group that could be best."""

from collections.abc import Iterator

import numpy as np

from netsim.arrays import Array
from netsim.channel.air import Air
from netsim.channel.measuring import Radiometers
from netsim.detection.groups import group_sums
from netsim.verdict.opponent import Opponent, Pair
from netsim.verdict.plans import HeldPlans, Replayable
from netsim.verdict.pool import Sample

_MOST_GROUPS = 16


class BestGroup(Opponent):
    """Extra noise or other fading hides the signal better from some groups than from others.

    So the group that binds the calculated budget need not be the best. Each group's summed energy is a row of its own.
    """

    @property
    def tests(self) -> int:
        return min(len(self.network.groups), _MOST_GROUPS)

    def _hear(self, sample: Sample, copies: int, seed: int, first: int) -> Iterator[list[Pair]]:
        slot = HeldPlans(sample.plans, copies, seed, first).replayable(sample.power_mw)
        by_hop = []
        for hop in slot.hops:
            radiometers = slot.fusion.everyone(hop).radiometers(hop)
            heard = slot.heard(self.strategy, hop, False)
            members = self.network.groups[self._candidates(slot, hop, copies)].transpose(0, 2, 1).repeat(copies, axis=2)
            silent, sending = (_summed(slot.airs(hop, sent)[-1], radiometers, members) for sent in (False, True))
            by_hop.append([Pair(*sums, False, heard) for sums in zip(silent, sending, strict=True)])
        yield [pair for group in zip(*by_hop, strict=True) for pair in group]

    def _candidates(self, slot: Replayable, hop: int, copies: int) -> Array:
        """(tests, plans) rows of `groups`: all, or those nearest the best by the signal over any of three spreads."""
        cover, groups = slot.fusion.cover, self.network.groups
        jamming = cover.jamming[hop - 1][..., ::copies]
        signal = cover.sender_gain[hop - 1][:, ::copies]
        plain = self.network.energy_model.variance(jamming)
        extra = self.network.extra_noise_variance
        # One jammer's fades leave a sharp edge, which shows more than its variance suggests.
        merits = [
            group_sums(groups, signal) / np.sqrt(group_sums(groups, each))
            for each in (plain, plain + extra, plain / 4 + extra)
        ]
        nearness = np.max([merit / merit.max(axis=0) for merit in merits], axis=0)
        return np.argsort(-nearness, axis=0, kind="stable")[: self.tests]


def _summed(air: Air, radiometers: Radiometers, members: Array) -> Array:
    """(tests, lanes) from the (tests, places, lanes) wardens, where -1 is an empty place."""
    energy = air.energy(radiometers)
    padded = np.concatenate([energy, np.zeros_like(energy[:1])])
    lanes = np.arange(energy.shape[1])
    return np.asarray(padded[members, lanes].sum(axis=1))
