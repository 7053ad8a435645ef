"""The probe, plan by plan.

Wardens know the plan, so a mean over all slots could hide that those which carry the bits are in plain
view. Half of each plan's draws fit its threshold and find the worst tenth of the plans; the other half
measures that tenth.
"""

import numpy as np

from netsim.arrays import Array
from netsim.copying import copy_of
from netsim.engine.design import Probed
from netsim.engine.setup import Setup
from netsim.verdict.pairs import Pairs, best_threshold, gap_at, margin_of, probed
from netsim.verdict.plans import hear_plans
from netsim.wardens.base import WardenStrategy
from netsim.wardens.strata import Thresholds

PLANS, DRAWS = 200, 3000
_THRESHOLD_PLANS, _THRESHOLD_DRAWS = 4096, 24


def probe_by_plan(setup: Setup, strategy: WardenStrategy, horizon: int, seed: int) -> tuple[Probed, ...]:
    hops = [WorstTenth() for _ in range(setup.network.hops)]
    for silent_hop, sending_hop in hear_plans(setup, strategy, PLANS, DRAWS, horizon, seed):
        silent, own = margin_of(copy_of(strategy), silent_hop)
        sending, _ = margin_of(copy_of(strategy), sending_hop)
        hops[silent_hop.hop - 1].add(silent.reshape(-1, DRAWS), sending.reshape(-1, DRAWS), own)
    return tuple(hop.probed() for hop in hops)


class WorstTenth:
    def __init__(self) -> None:
        self._plans: list[tuple[int, int, int]] = []

    def add(self, silent: Array, sending: Array, own: bool) -> None:
        """Paired margins, (plans, draws)."""
        for quiet, loud in zip(silent.reshape(len(silent), 2, -1), sending.reshape(len(silent), 2, -1), strict=True):
            fitting, measuring = gap_at(quiet, loud, best_threshold(quiet[0], loud[0], own)).sum(axis=1)
            self._plans.append((fitting, measuring, len(quiet[1])))

    def probed(self) -> Probed:
        fitting, measuring, draws = np.array(self._plans).T
        worst = np.argsort(-fitting, kind="stable")[: PLANS // 10]
        return probed(measuring[worst], draws[worst])


def thresholds_by_plan(
    setup: Setup, strategy: WardenStrategy, horizon: int, seed: int
) -> tuple[Thresholds | None, ...]:
    """For each hop on which the strategy has no threshold of its own."""
    parts: dict[int, list[Pairs]] = {hop + 1: [] for hop in range(setup.network.hops)}
    for silent_hop, sending_hop in hear_plans(setup, strategy, _THRESHOLD_PLANS, _THRESHOLD_DRAWS, horizon, seed):
        silent, own = margin_of(copy_of(strategy), silent_hop)
        if not own:
            sending, _ = margin_of(copy_of(strategy), sending_hop)
            parts[silent_hop.hop].append(Pairs.of(silent, sending, silent_hop, own))
        elif silent_hop.hop == len(parts) and not any(parts.values()):
            break
    return tuple(Pairs.joined(pairs).fit() if pairs else None for pairs in parts.values())
