"""How a node moves. Positions are in metres, and arrays have one row a lane."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.numerics.kernel import inlined, kernel
from netsim.numerics.keyed import Stream, uniform_pair_at
from netsim.scenario.values import Area, Point

Speed = Annotated[float, Field(gt=0, le=1e5)]
_MOST_LEGS_A_STEP = 1_000_000


class Motion(ABC):
    """Each moving node gets its own copy for each batch of lanes. Within a lane, time only goes forward."""

    random: bool = True
    """Set to False if every replication moves alike."""

    @abstractmethod
    def position_m(self, start_m: Array, time_s: Array, random: Callable[[Array], Stream]) -> Array:
        """(lanes, 3) from the (lanes, 3) start and the (lanes,) time. `random(n)` gives this node's n-th draws."""


class Path(Motion):
    """From the node's position through waypoints at a steady speed; then back to the start and round again.

    Args:
        loop: false stops at the last waypoint.
    """

    random = False

    def __init__(
        self, waypoints: Annotated[list[Point], Field(min_length=1)], speed_m_s: Speed, loop: bool = True
    ) -> None:
        self.waypoints, self.speed_m_s, self.loop = waypoints, speed_m_s, loop

    def position_m(self, start_m: Array, time_s: Array, random: Callable[[Array], Stream]) -> Array:
        corners = [start_m]
        for point in self.waypoints:
            corners.append(start_m.copy())  # A waypoint with no height keeps the node's.
            corners[-1][:, : len(point)] = point
        legs = np.diff([*corners, *([start_m] if self.loop else [])], axis=0)
        lengths = np.linalg.norm(legs, axis=2).clip(1e-300)
        travelled = self.speed_m_s * time_s % lengths.sum(0) if self.loop else self.speed_m_s * time_s
        done = (travelled - (np.cumsum(lengths, axis=0) - lengths)).clip(0, lengths) / lengths
        return np.asarray(start_m + (done[..., None] * legs).sum(0))


class RandomWaypoint(Motion):
    """Heads for a random point of an area at a steady speed, pauses, and picks the next."""

    def __init__(self, area: Area, speed_m_s: Speed, pause_s: Annotated[float, Field(ge=0, le=1e9)] = 0.0) -> None:
        self.area, self.speed_m_s, self.pause_s = np.array(area, float), speed_m_s, pause_s
        self._legs: Array | None = None

    def position_m(self, start_m: Array, time_s: Array, random: Callable[[Array], Stream]) -> Array:
        if self._legs is None:
            self._legs = np.column_stack([start_m, np.zeros((len(time_s), 2))])
        stream, position_m = random(np.zeros(len(time_s), int)), np.empty(start_m.shape)
        draws = stream._key, stream.named("height")._key, stream.draws.replication, int(np.asarray(stream.node))
        if not _walk(self._legs, time_s, self.area, float(self.speed_m_s), float(self.pause_s), draws, position_m):
            raise InputError(
                f"motion: over {_MOST_LEGS_A_STEP:,} waypoints pass between slots. Lower speed_m_s, or widen the area."
            )
        return position_m


@kernel
def _walk(
    legs: Array,
    time_s: Array,
    area: Array,
    speed_m_s: float,
    pause_s: float,
    draws: tuple[np.uint64, np.uint64, Array, int],
    position_m: Array,
) -> bool:
    """Bring each lane's leg up to its time, and fill in its position. False if that takes too many legs.

    Args:
        legs: (lanes, 5) where the present leg began (x, y and z), when, and its number.
        draws: the keys of the waypoints' streams, each lane's replication, and the node's key.
    """
    key, height_key, replication, node = draws
    for lane in range(len(time_s)):
        # Lanes of one replication walk the same way, so one goes on from where its neighbour got to.
        follows = lane > 0 and replication[lane - 1] == replication[lane]
        source = lane - 1 if follows and legs[lane, 3] < legs[lane - 1, 3] <= time_s[lane] else lane
        x, y, z, left_s, leg = legs[source, 0], legs[source, 1], legs[source, 2], legs[source, 3], int(legs[source, 4])
        last = leg + _MOST_LEGS_A_STEP
        while True:
            along_x, along_y = uniform_pair_at(key, replication[lane], leg, node)
            to_x, to_y, to_z = _within(area, 0, along_x), _within(area, 1, along_y), z
            if len(area) == 3:
                to_z = _within(area, 2, uniform_pair_at(height_key, replication[lane], leg, node)[0])
            travel_s = max(np.sqrt((to_x - x) ** 2 + (to_y - y) ** 2 + (to_z - z) ** 2), 1e-9) / speed_m_s
            if time_s[lane] < left_s + travel_s + pause_s:
                break
            if leg == last:
                return False
            x, y, z, left_s, leg = to_x, to_y, to_z, left_s + travel_s + pause_s, leg + 1
        done = min(max((time_s[lane] - left_s) / travel_s, 0.0), 1.0)
        legs[lane, 0], legs[lane, 1], legs[lane, 2], legs[lane, 3], legs[lane, 4] = x, y, z, left_s, leg
        position_m[lane, 0], position_m[lane, 1] = x + (to_x - x) * done, y + (to_y - y) * done
        position_m[lane, 2] = z + (to_z - z) * done
    return True


@inlined
def _within(area: Array, axis: int, along: float) -> float:
    return float(area[axis, 0] + (area[axis, 1] - area[axis, 0]) * along)
