"""The back-off that one plan needs, for callers that have no policy to probe."""

from functools import partial

import numpy as np

from netsim.arrays import Array
from netsim.engine.record import SlotRecord
from netsim.numerics.keyed import derived_seed
from netsim.numerics.units import from_db
from netsim.verdict.assessment import estimated_gaps
from netsim.verdict.opponent import Opponent
from netsim.verdict.plans import Plans
from netsim.verdict.pool import Sample
from netsim.verdict.search import smallest_passing

_DRAWS = 4096


def plan_backoff_db(record: SlotRecord, opponent: Opponent) -> float:
    """For the plan in lane 0: the least back-off of its weakest hop that surely keeps the promise."""
    plans = Plans.of(record, np.zeros(1, int))
    seed = derived_seed(record._draws.seed, "one plan")
    scenario, sent_mw = record.network.scenario, record._conduct.agreement.sent_mw[:, :1]
    epsilon = scenario.covertness.epsilon

    def gap_at(start_mw: Array, backoff_db: float) -> float:
        power_mw = start_mw * from_db(-backoff_db)
        if plans.safe(power_mw, opponent.known_slots)[0]:
            return epsilon / 2
        if not opponent.can_be_probed:
            return 2 * epsilon
        sample = Sample(plans, power_mw, plans, power_mw)
        gap, error = estimated_gaps(opponent, sample, _DRAWS, seed)
        return float((gap + error).max())

    matched_mw = record._conduct.agreement.matched_mw(record._conduct.agreement.sent_mw)[:, :1]
    starts_mw = [sent_mw, matched_mw] if scenario.source.power_dbm is None else [sent_mw]
    return min(smallest_passing(partial(gap_at, start_mw), epsilon, least_db=0.0) for start_mw in starts_mw)
