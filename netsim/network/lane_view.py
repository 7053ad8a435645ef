"""What every view handed to a user's part shares: its place in the run, keyed draws and a log."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from netsim.arrays import Array, frozen
from netsim.errors import PartError
from netsim.numerics.keyed import Draws, Stream, of_flow


class LogEntry(NamedTuple):
    owner: str  # "relay", "hop", "node" or "slot"
    number: int  # The node's number, or the hop.
    name: str
    values: Array


class LaneView:
    """Arrays have one row a lane. Lanes are independent: never mix rows."""

    _flow: int | None = None  # Where a view is for one of several flows, whose draws and logs are its own.

    def __init__(self, draws: Draws, log: list[LogEntry], owner: str, number: int, key: int) -> None:
        self._draws, self._log, self._owner, self._number, self._key = draws, log, owner, number, key

    @property
    def lanes(self) -> int:
        """How many rows each array has."""
        return len(self._draws.slot)

    @property
    def replication(self) -> Array:
        """(lanes,) the replication of each lane."""
        return self._draws.replication.astype(np.int64)

    @property
    def slot(self) -> Array:
        """(lanes,) the slot of each lane."""
        return self._draws.slot.astype(np.int64)

    def random(self, name: str = "") -> Stream:
        """This part's own keyed draws: `.uniform()`, `.normal()` or `.exponential()` gives (lanes,).

        A name gives the same values throughout a slot; use another name for independent ones.
        """
        return self._draws.stream(of_flow(f"{self._owner}/{name}", self._flow), self._key)

    def log(self, **columns: ArrayLike) -> None:
        """Add columns to the trace: one number a lane."""
        for name, values in columns.items():
            array = np.asarray(values)
            if array.dtype.kind not in "biuf" or array.shape not in ((), (self.lanes,)):
                raise PartError(
                    f"log({name}=...) needs numbers of shape ({self.lanes},), not {array.dtype} of {array.shape}."
                )
            copied = np.broadcast_to(array, self.lanes).astype(float)
            self._log.append(
                LogEntry(self._owner, self._number, f"{name}_flow{self._flow}" if self._flow else name, frozen(copied))
            )
