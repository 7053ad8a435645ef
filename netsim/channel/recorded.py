"""Fading that a user has measured."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator

from netsim.arrays import Array
from netsim.channel.fading import Fading
from netsim.channel.gain_files import Unit, read_power_gains
from netsim.errors import InputError
from netsim.numerics.keyed import Stream
from netsim.scenario.values import FilePath, lower_case


class Recorded(Fading):
    """Gains from a CSV or .npy file, one a slot, scaled to a mean of 1.

    In each replication, each link starts at a random row of its own, and wraps round at the end. So links are
    independent, and each keeps the recording's course in time.

    Args:
        column: a label, or a number from 0, if the file has several.
        unit: of real values: "power", "amplitude" or "db". Default: what the label says, or else power.
    """

    spans_slots = True

    def __init__(
        self,
        file: FilePath,
        column: int | str | None = None,
        unit: Annotated[Unit | None, BeforeValidator(lower_case)] = None,
    ) -> None:
        try:
            gains = read_power_gains(Path(file), column, unit)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        gains /= gains.max()
        self._gains = gains / gains.mean()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recorded) and np.array_equal(self._gains, other._gains)

    def sample(self, random: Stream) -> Array:
        rows, slot = len(self._gains), random.draws.slot.astype(np.int32)  # Late CSI looks back before slot 0.
        start = random.draws.at_slot(0).stream(random.name, random.node, random.other).uniform() * rows
        return np.asarray(self._gains[(start.astype(np.int64) + slot) % rows])

    def even_moments(self) -> tuple[float, float]:
        return float(np.mean(self._gains**2)), float(np.mean(self._gains**4))
