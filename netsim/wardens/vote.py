from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.numerics.picking import pick
from netsim.wardens.base import OwnZeroThreshold
from netsim.wardens.heard import Heard


class Vote(OwnZeroThreshold):
    """Each warden decides alone at its best threshold, and k of the n must say "sent".

    Args:
        k: a count, "or" (one), "and" (all) or "majority" (more than half).
    """

    remembers = False

    def __init__(
        self, k: Annotated[int, Field(ge=1, strict=True)] | Literal["or", "and", "majority"] = "majority"
    ) -> None:
        self.k = k

    def prepare(self, network: Network) -> None:
        if isinstance(self.k, int) and self.k > network.colluding > 0:
            raise InputError(f"wardens.strategy.k = {self.k}: only {network.colluding} wardens collude. Lower it.")

    def score(self, heard: Heard) -> Array:
        """The k-th largest margin over a warden's own threshold, which is above 0 when k vote yes."""
        columns, present = heard.energy.shape[1], heard.warden >= 0
        alone = (np.broadcast_to(row, present.shape) for row in np.eye(columns, dtype=bool))
        thresholds = np.stack([heard.best_sum_threshold(members) for members in alone])
        margin = (heard.energy.T - thresholds) / np.sqrt(heard.variance_h0.T)
        voters = np.array([columns])
        if not present.all():
            margin, voters = np.where(present.T, margin, -np.inf), present.T.sum(axis=0)
        k = {"or": 1, "and": voters, "majority": voters // 2 + 1}[self.k] if isinstance(self.k, str) else self.k
        rising = np.sort(margin, axis=0) if columns != 2 else np.stack([np.minimum(*margin), np.maximum(*margin)])
        return pick(rising, columns - np.minimum(k, voters))
