"""The reward when relays train against a warden other than egc.

The network will back off for that warden, so a plan is worth its rate at the back-off that it would need.
A probe for each plan would be far too slow. Instead each is heard a few times at several back-offs, and
the need is read off how often the warden tells silent from sending.
"""

import numpy as np
from scipy import special

from netsim.arrays import Array
from netsim.copying import copy_of
from netsim.engine.record import SlotRecord
from netsim.numerics.keyed import derived_seed
from netsim.numerics.units import from_db
from netsim.verdict.gaps import gap_at
from netsim.verdict.memory import margin_of
from netsim.verdict.plans import HeldPlans, Plans
from netsim.verdict.search import DB_A_LOGIT
from netsim.wardens.base import WardenStrategy

_DRAWS = 16
_LEVELS_DB = np.arange(0.0, 29, 7)
_NEEDS_DB = np.linspace(0, 40, 81)
# A need that is read off so few draws is coarse, and the probe goes by the worst of like plans. So it counts for more.
_NEED_WEIGHT = 3.0
# At first every slot is deep in outage, where the rate has no slope. So it is taken at a higher SINR.
_BOOST = 300.0


def reward_against(strategy: WardenStrategy, record: SlotRecord) -> Array:
    network, lanes = record.network, len(record.slot)
    held = HeldPlans(Plans.of(record, np.arange(lanes)), _DRAWS, derived_seed(record._draws.seed, "opponent"))
    heard = held.replayable(record.power_mw.T)
    gaps = np.zeros((network.hops, lanes))
    for level_db in _LEVELS_DB:
        quieter = heard.backed_off(level_db)
        for hop in heard.hops:
            (silent, own), (sending, _) = (
                margin_of(copy_of(strategy), quieter.heard(strategy, hop, sent)) for sent in (False, True)
            )
            silent, sending = silent.reshape(lanes, _DRAWS), sending.reshape(lanes, _DRAWS)
            gaps[hop - 1] += gap_at(silent, sending, 0.0 if own else np.median(silent, axis=1, keepdims=True)).mean(
                axis=1
            )
    at_promise = special.logit(network.scenario.covertness.epsilon)
    expected = special.expit(at_promise + (_NEEDS_DB[:, None] - _LEVELS_DB) / DB_A_LOGIT).sum(axis=1)
    sinr = record.weakest_sinr * from_db(-_NEED_WEIGHT * np.interp(gaps.max(axis=0), expected, _NEEDS_DB))
    return np.asarray(np.log2(1 + _BOOST * sinr))
