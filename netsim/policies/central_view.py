"""What a planner may know, and how it scores candidate plans."""

from dataclasses import replace

import numpy as np

from netsim.arrays import Array, lanes_first
from netsim.channel.cover import Cover, Exposure, Trim
from netsim.channel.picking import pick
from netsim.channel.plan import allowed_mw
from netsim.physics.link import received_mw, sinr
from netsim.policies.views import PublicView, Sensing


class CentralView(PublicView):
    """All that any relay knows. Like the relays, it knows neither the activity nor a warden's fading."""

    def __init__(self, sensing: Sensing, trim: Trim) -> None:
        public = sensing.public
        super().__init__(public._layout, public._draws, public._available, public._log)
        self._sensing, self._trim = sensing, trim

    @property
    def gain_from_source(self) -> Array:
        """(lanes, helpers) faded gains from the source."""
        return lanes_first(self._sensing.from_source)

    @property
    def gain_to_destination(self) -> Array:
        """(lanes, helpers) faded gains to the destination."""
        return lanes_first(self._sensing.to_destination)

    def candidate(self, forwarder: Array, jammers: Array | None = None) -> "Candidate":
        """A choice of (lanes,) forwarder and (lanes, n) jammers, all helpers by default, to try powers on."""
        everyone = np.arange(self.network.helpers)[:, None].repeat(self.lanes, axis=1)
        jammer = everyone if jammers is None else np.array(jammers.T, np.int64, order="C")
        forwarder = np.array(forwarder, np.int64)
        for numbers, count in ((forwarder, self.network.relays), (jammer, self.network.helpers)):
            if numbers.shape[-1:] != (self.lanes,) or ((numbers < 0) | (numbers >= count)).any():
                raise IndexError(f"candidate() needs numbers from 0 to {count - 1}, one row a lane")
        return Candidate(self, forwarder, jammer)


class Candidate:
    """Scores jamming powers for fixed roles, with the run's own budget, caps and gains."""

    def __init__(self, view: CentralView, forwarder: Array, jammer: Array) -> None:
        sensing, self._network, self._trim = view._sensing, view.network, view._trim
        self._may_jam = (jammer != forwarder) & pick(view._available, jammer)
        self._exposure = Exposure.of(*view._layout.to_wardens_at_worst, forwarder, jammer)
        self._signal_gains = pick(sensing.from_source, forwarder), pick(sensing.to_destination, forwarder)
        self._jam_gains = sensing.links.gain(jammer, forwarder), pick(sensing.to_destination, jammer)

    def merit(self, jam_dbm: Array, rough: bool = False) -> Array:
        """(lanes,) the weaker hop's SINR, linear, under (lanes, n) jamming powers in dBm.

        Where a fixed source power would be exposed it is negative: minus that power over the budget.
        `rough` spares the exact budget where that is slow, unless exposure hangs on it.
        """
        network, asked_dbm = self._network, np.ascontiguousarray(jam_dbm.T)
        jam_mw = allowed_mw(network, asked_dbm, self._may_jam & (asked_dbm > -np.inf))
        cover, mean_mw = Cover(network, self._exposure, jam_mw), jam_mw * network.redraw.mean
        if rough and network.wardens and network.scenario.source.power_dbm is None:
            cover = replace(cover, known_limits=network.budget.rough_limits(cover.jamming, self._exposure.senders))
        power_mw = cover.sender_power_mw(self._trim)
        first, second = (
            sinr(power_mw[hop] * self._signal_gains[hop], received_mw(mean_mw, self._jam_gains[hop]), noise_mw)
            for hop, noise_mw in enumerate((network.relay_noise_mw, network.destination_noise_mw))
        )
        weaker: Array = np.minimum(first, second)
        if network.scenario.source.power_dbm is None:
            return weaker
        excess = (power_mw / cover.budget_mw(self._trim)).max(axis=0)
        return np.where(excess > 1, -excess, weaker)

    def rate(self, jam_dbm: Array) -> Array:
        """(lanes,) covert rate in bit/s/Hz under those powers; 0 in outage or when exposed."""
        return self._network.rate(np.maximum(self.merit(jam_dbm), 0))
