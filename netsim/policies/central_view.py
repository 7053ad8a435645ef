"""What a planner may know, and how it scores candidate plans."""

import numpy as np

from netsim.arrays import Array, lanes_first
from netsim.channel.cover import Cover, Exposure
from netsim.channel.picking import pick
from netsim.channel.plan import allowed_mw
from netsim.physics.link import received_mw, sinr
from netsim.policies.views import PublicView, Sensing


class CentralView(PublicView):
    """All that any relay knows. Like the relays, it knows neither the activity nor a warden's fading."""

    def __init__(self, sensing: Sensing, backoff_db: float) -> None:
        public = sensing.public
        super().__init__(public._layout, public._draws, public._available, public._log)
        self._sensing, self._backoff_db = sensing, backoff_db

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
        sensing, self._network, self._backoff_db = view._sensing, view.network, view._backoff_db
        self._may_jam = (jammer != forwarder) & pick(view._available, jammer)
        self._exposure = Exposure.of(view._layout.to_wardens, forwarder, jammer)
        self._signal_gains = pick(sensing.from_source, forwarder), pick(sensing.to_destination, forwarder)
        self._jam_gains = sensing.links.gain(jammer, forwarder), pick(sensing.to_destination, jammer)

    def weaker_sinr(self, jam_dbm: Array) -> Array:
        """(lanes,) SINR of the weaker hop, linear, under (lanes, n) jamming powers in dBm."""
        network, asked_dbm = self._network, np.ascontiguousarray(jam_dbm.T)
        jam_mw = allowed_mw(network, asked_dbm, self._may_jam & (asked_dbm > -np.inf))
        power_mw = Cover(network, self._exposure, jam_mw).sender_power_mw(self._backoff_db)
        first, second = (
            sinr(power_mw[hop] * self._signal_gains[hop], received_mw(jam_mw, self._jam_gains[hop]), noise_mw)
            for hop, noise_mw in enumerate((network.relay_noise_mw, network.destination_noise_mw))
        )
        return np.asarray(np.minimum(first, second))

    def rate(self, jam_dbm: Array) -> Array:
        """(lanes,) bit/s/Hz under those powers; 0 in outage."""
        return self._network.rate(self.weaker_sinr(jam_dbm))
