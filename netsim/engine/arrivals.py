"""The next few messages of each lane, drawn ahead from a traffic model."""

import numpy as np

from netsim.arrays import Array, checked
from netsim.errors import PartError
from netsim.numerics.keyed import Draws, of_flow
from netsim.scenario import limits
from netsim.traffic.base import Traffic

_AHEAD, _NEVER_NS = 32, 2**57


class Arrivals:
    """Times are whole nanoseconds, so they do not depend on when they are drawn.

    Attributes:
        times_ns, bits: (lanes, ahead).
        taken: (lanes,) how many of those have arrived.
    """

    def __init__(self, traffic: Traffic, draws: Draws, flow: int) -> None:
        self._flow = flow
        self._traffic = traffic
        self._seed = draws.seed
        self._replication = draws.replication.repeat(_AHEAD)
        lanes = len(draws.replication)
        self._first, self.taken = np.zeros(lanes, np.int64), np.zeros(lanes, np.int64)
        self.times_ns = np.zeros((lanes, _AHEAD), np.int64)
        self._last_ns = np.zeros(lanes, np.int64)
        self.draw_ahead()

    def draw_ahead(self) -> None:
        traffic, lanes = self._traffic, np.arange(len(self.taken))
        self._last_ns = np.where(self.taken, self.times_ns[lanes, self.taken - 1], self._last_ns)
        self._first += self.taken
        number = (self._first[:, None] + np.arange(_AHEAD)).ravel()
        draws = Draws(self._seed, self._replication, number.astype(np.uint32))
        gaps_s, bits = (self._answer(name, number, draws) for name in ("gap_s", "bits"))
        if gaps_s.min() < 0 or not 0 < bits.min() <= bits.max() <= limits.MESSAGE_BITS:
            raise PartError(
                f"{type(traffic).__name__} must give gaps of 0 s or more, and lengths above 0 and up to 10^12 bits."
            )
        gaps_ns: Array = np.rint(np.minimum(gaps_s, _NEVER_NS / 1e9) * 1e9).astype(np.int64).reshape(-1, _AHEAD)
        self.times_ns = self._last_ns[:, None] + gaps_ns.cumsum(axis=1)
        self.bits = bits.reshape(-1, _AHEAD).copy()
        self.taken[:] = 0

    def _answer(self, method: str, number: Array, draws: Draws) -> Array:
        """One number stands for all messages."""
        traffic, random = self._traffic, draws.stream(of_flow(f"traffic/{method}", self._flow))
        given = getattr(traffic, method)(number, random)
        if not self._first.any() and not np.array_equal(given, getattr(traffic, method)(number, random)):
            raise PartError(
                f"{type(traffic).__name__}.{method} gives other values when asked again. Draw only with `random`."
            )
        values = np.full(number.shape, given) if np.ndim(given) == 0 else given
        return checked(np.minimum(values, 1e300), number.shape, traffic, method)
