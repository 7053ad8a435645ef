"""What pilots show of a plan: each hop's SINR at any power, under the plan's mean cover."""

from typing import NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.channel.air import ANY_TIME, Air, sinr
from netsim.channel.links import Links
from netsim.network.network import Network
from netsim.network.plan import Plan
from netsim.network.route import counted_hops


class Pilots(NamedTuple):
    """(hops, flows, lanes) for each mW of the hop's power, over the noise and the cover at a flow's receiver."""

    signal: Array
    crosstalk: Array  # From the other flows.
    floor_mw: Array  # That noise and cover.

    @classmethod
    def of(cls, plan: Plan, network: Network, links: Links) -> "Pilots":
        unit_mw, by_hop = np.ones(plan.routes.used.shape), []
        for hop, receiver in enumerate(plan.routes.receivers, start=1):
            signal = plan.signal(hop, unit_mw, None, ANY_TIME)
            cover = [plan.helpers_cover(hop, network, None, ANY_TIME), *plan.steady_cover(ANY_TIME)]
            at = Air(hop, *ANY_TIME, [signal, *cover]).reception(signal, receiver, links, network.noise_mw(receiver))
            floor_mw = at.noise_mw + at.interference_mw
            by_hop.append((at.signal_mw / floor_mw, at.crosstalk_mw / floor_mw, floor_mw))
        return cls(*map(np.stack, zip(*by_hop, strict=True)))

    def sinr(self, power_mw: Array) -> Array:
        """At the (hops, lanes) powers."""
        return sinr(power_mw[:, None] * self.signal, power_mw[:, None] * self.crosstalk, 1.0)


def matched(sinr_per_mw: Array, used: Array) -> Array:
    """Powers, the highest of them 1, that give every hop the same SINR. Hops are the first axis."""
    positive = np.maximum(sinr_per_mw, 1e-100)
    return np.minimum(lowest(positive, used) / positive, 1)


def lowest(by_hop: Array, used: Array) -> Array:
    """Over the hops that count."""
    return np.asarray(np.where(counted_hops(used), by_hop, np.inf).min(axis=0))
