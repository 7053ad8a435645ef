"""How a node moves. Positions are in metres, and arrays have one row a lane."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.numerics.keyed import Stream
from netsim.scenario.values import Area, Point

Speed = Annotated[float, Field(gt=0, le=1e5)]
_MOST_LEGS_A_STEP = 100_000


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
        self.area, self.speed_m_s, self.pause_s = np.array(area), speed_m_s, pause_s
        self._leg: Array | None = None

    def position_m(self, start_m: Array, time_s: Array, random: Callable[[Array], Stream]) -> Array:
        if self._leg is None:
            self._leg, self._left_s, self._from_m = (np.zeros(len(time_s), int), np.zeros(len(time_s)), start_m.copy())
        for _ in range(_MOST_LEGS_A_STEP):
            goal_m = start_m.copy()
            goal_m[:, : len(self.area)] = point_in_area(self.area, random(self._leg)).T
            travel_s = np.linalg.norm(goal_m - self._from_m, axis=1).clip(1e-9) / self.speed_m_s
            over = time_s >= self._left_s + travel_s + self.pause_s
            if not over.any():
                return np.asarray(
                    self._from_m + (goal_m - self._from_m) * ((time_s - self._left_s) / travel_s).clip(0, 1)[:, None]
                )
            self._leg += over
            self._left_s += over * (travel_s + self.pause_s)
            self._from_m[over] = goal_m[over]
        raise InputError(
            f"motion: over {_MOST_LEGS_A_STEP:,} waypoints pass between slots. Lower speed_m_s, or widen the area."
        )


def point_in_area(area: Area | Array, random: Stream) -> Array:
    """(axes, lanes) uniform points."""
    shares = [*random.uniform_pair(), *([random.named("height").uniform()] if len(area) == 3 else [])]
    return np.stack([low + (high - low) * share for (low, high), share in zip(area, shares, strict=True)])
