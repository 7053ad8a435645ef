"""From an actor's output in [-1, 1] to a jamming power. Both scales are linear in dB."""

import numpy as np

from netsim.arrays import Array
from netsim.numerics.units import to_db
from netsim.scenario import Scenario

CENTRE_DB, HALF_RANGE_DB = 5.0, 35.0
_PAPER_RANGE_DB = 50.0
_IDLE_BELOW = -0.75
_ROUND_UP_DB = 12.0


def relative_jam_dbm(action: Array, unit_mw: Array, scenario: Scenario) -> Array:
    """The action sets the interference that this relay causes, over the receivers' noise."""
    return _or_idle(to_db(unit_mw) + (CENTRE_DB + HALF_RANGE_DB * action), action, scenario)


def action_for(interference_db: Array) -> Array:
    """The action of `relative_jam_dbm` that causes so much."""
    return np.asarray((interference_db - CENTRE_DB) / HALF_RANGE_DB)


def absolute_jam_dbm(action: Array, scenario: Scenario) -> Array:
    """The action sets the power below the cap."""
    return _or_idle(scenario.jammer_cap_dbm + (action - 1) * (_PAPER_RANGE_DB / 2), action, scenario)


def _or_idle(power_dbm: Array, action: Array, scenario: Scenario) -> Array:
    jams = action > _IDLE_BELOW
    if scenario.jamming.power_dbm is not None:
        # With one power on offer, those jam that want nearly that much: the ratios matter, not the level.
        jams &= power_dbm > scenario.jamming.power_dbm - _ROUND_UP_DB
    return np.asarray(np.minimum(power_dbm, (jams - 0.5) * np.inf))  # Four times as fast as np.where.
