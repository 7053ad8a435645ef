"""A slot's plan: who forwards, and who jams at what power."""

from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array
from netsim.channel.network import Network
from netsim.physics.kernel import kernel
from netsim.physics.units import from_db


@dataclass(frozen=True)
class Plan:
    """Jammers are listed, so that a lane with one jammer costs one row. Unused rows have zero power."""

    forwarder: Array  # (lanes,)
    jammer: Array  # (rows, lanes) helper numbers
    jam_mw: Array  # (rows, lanes)

    def by_helper(self, helpers: int) -> Array:
        """(helpers, lanes) jamming power in mW."""
        power_mw = np.zeros((helpers, len(self.forwarder)))
        for jammer, jam_mw in zip(self.jammer, self.jam_mw, strict=True):
            power_mw[jammer, np.arange(len(jammer))] += jam_mw
        return power_mw


def make_plan(network: Network, forwarder: Array, asked_dbm: Array, available: Array) -> Plan:
    """The plan for the (helpers, lanes) jamming powers that the actors asked for."""
    jammer, jam_dbm, used = _list_jammers(asked_dbm, forwarder, available)
    rows = used.max() if network.scenario.jamming.enabled else 0
    return Plan(forwarder, jammer[:rows], allowed_mw(network, jam_dbm[:rows], np.arange(rows)[:, None] < used))


def allowed_mw(network: Network, asked_dbm: Array, jams: Array) -> Array:
    """The powers that the `[jamming]` keys leave of those asked for; jammers are on the first axis."""
    scenario = network.scenario
    if scenario.jamming.power_dbm is None:
        power_mw = from_db(asked_dbm.clip(-300, scenario.jammer_cap_dbm))
    else:
        power_mw = from_db(scenario.jamming.power_dbm)
    power_mw = power_mw * (jams & scenario.jamming.enabled)
    if scenario.jamming.total_power_dbm is not None:
        total_mw = from_db(scenario.jamming.total_power_dbm)
        power_mw *= total_mw / np.maximum(sum(power_mw), total_mw)
    return np.asarray(power_mw)


@kernel
def elect(bids: Array, available: Array) -> tuple[Array, Array]:
    """The highest available bidder in each lane, the lower number on a tie; and whether there is one."""
    relays, lanes = bids.shape
    winner, best = np.full(lanes, -1), np.full(lanes, -np.inf)
    for relay in range(relays):
        bid, free = bids[relay], available[relay]
        for lane in range(lanes):
            wins = free[lane] & ((bid[lane] > best[lane]) | (winner[lane] < 0))
            winner[lane] = relay if wins else winner[lane]
            best[lane] = bid[lane] if wins else best[lane]
    return np.maximum(winner, 0), winner >= 0


@kernel
def _list_jammers(asked_dbm: Array, forwarder: Array, available: Array) -> tuple[Array, Array, Array]:
    helpers, lanes = asked_dbm.shape
    used = np.zeros(lanes, np.int64)
    for helper in range(helpers):
        asked, free = asked_dbm[helper], available[helper]
        for lane in range(lanes):
            used[lane] += (asked[lane] > -np.inf) & free[lane] & (forwarder[lane] != helper)
    rows = used.max()
    jammer, jam_dbm = np.zeros((rows + 1, lanes), np.int64), np.zeros((rows + 1, lanes))
    for lane in range(lanes):
        row = np.uint64(0)
        # Every helper is written, and only a jammer is kept: a branch here would be mispredicted.
        for helper in range(helpers):
            jammer[row, lane], jam_dbm[row, lane] = helper, asked_dbm[helper, lane]
            jams = (asked_dbm[helper, lane] > -np.inf) & available[helper, lane] & (forwarder[lane] != helper)
            row += np.uint64(jams)
    return jammer, jam_dbm, used
