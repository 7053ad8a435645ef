"""Thresholds that were fitted for strata of like plans."""

from typing import Literal, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict

from netsim.arrays import Array
from netsim.wardens.heard import Heard

BINS = (4, 3, 3)
Scale = Literal["none", "group", "engaged"]
SCALES: tuple[Scale, ...] = get_args(Scale)


def plan_traits(heard: Heard) -> Array:
    """(3, lanes): the group's silent mean, its spread over that, and the signal over the spread."""
    mean, spread = heard.mean_energy_h0.sum(axis=1), np.sqrt(heard.variance_h0.sum(axis=1))
    return np.stack([mean, spread / mean, heard.mean_signal.sum(axis=1) / spread])


def scale_of(heard: Heard, scale: Scale) -> Array:
    """What a threshold is proportional to from plan to plan: nothing, or the best one on a sum of energies."""
    if scale == "none":
        return np.ones(heard.lanes)
    members = heard.warden >= 0
    if scale == "engaged":  # A strategy's own group may hold none of them.
        members = np.where(heard.engaged.any(axis=1, keepdims=True), heard.engaged, members)
    return heard.best_sum_threshold(members)


def stratum_of(traits: Array, edges: tuple[tuple[float, ...], ...]) -> Array:
    stratum = np.zeros(traits.shape[1:], np.uint8)
    for trait, cuts in zip(traits, edges, strict=True):
        stratum *= len(cuts) + 1
        for cut in cuts:
            stratum += trait > cut
    return stratum


class Thresholds(BaseModel):
    """One hop's thresholds: a level for each stratum, times `scale_of`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    edges: tuple[tuple[float, ...], ...]
    levels: tuple[float, ...]
    scale: Scale

    def at(self, heard: Heard) -> Array:
        level = np.take(self.levels, stratum_of(plan_traits(heard), self.edges))
        return np.asarray(level * scale_of(heard, self.scale))


AT_ZERO = Thresholds(edges=((), (), ()), levels=(0.0,), scale="none")  # For runs whose alarms do not matter.
