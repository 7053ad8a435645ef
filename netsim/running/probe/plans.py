"""Draws plans from the policy, and hears each again under fresh fading."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from netsim.arrays import Array
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes, lanes_that_fit
from netsim.engine.medium import Slot
from netsim.engine.setup import Setup
from netsim.physics.keyed import Draws, derived_seed
from netsim.wardens.base import WardenStrategy
from netsim.wardens.heard import Heard

_MOMENTS = 8  # A run that must go in order is sampled at so many of its slots.
LONGEST_RUN = 1000


def sample_plans(setup: Setup, count: int, horizon: int, seed: int) -> Iterator[tuple[Slot, Array]]:
    """Slots, and the lanes of each to use: one plan from each of `count` replications, spread over a run."""
    blind, most = dataclasses.replace(setup, strategy=None), lanes_that_fit(setup.network)
    for start in range(0, count, most):
        numbers = np.arange(start, min(start + most, count))
        if blind.remembers:
            engine = Engine(blind, Lanes.of(range(start, start + len(numbers))), seed)
            due = (numbers % _MOMENTS + 1) * (min(horizon, LONGEST_RUN) - 1) // _MOMENTS
            for slot in np.unique(due):
                engine.run(slot + 1 - engine.steps_done)
                yield engine.medium.slot, np.flatnonzero(due == slot)
        else:
            engine = Engine(
                blind, Lanes(numbers.astype(np.uint32), (numbers * horizon // count).astype(np.uint32)), seed
            )
            engine.run(1)
            yield engine.medium.slot, np.arange(len(numbers))


def hear_plans(
    setup: Setup, strategy: WardenStrategy, plans: int, draws: int, horizon: int, seed: int
) -> Iterator[tuple[Heard, Heard]]:
    """Each hop silent and sending, with `draws` consecutive lanes a plan. On hop 2 the forwarder sends."""
    at_once, fading_seed = max(2 * lanes_that_fit(setup.network) // draws, 1), derived_seed(seed, "fading")
    for slot, lanes in sample_plans(setup, plans, horizon, seed):
        for start in range(0, len(lanes), at_once):
            chosen = lanes[start : start + at_once]
            repeated, draw = chosen.repeat(draws), np.tile(np.arange(draws, dtype=np.uint32), len(chosen))
            watch = slot.watch.again(
                repeated, Draws(fading_seed, slot.links.draws.replication[repeated], draw)
            )
            power_mw, sends = slot.power_mw.take(repeated, axis=1), slot.has_forwarder[repeated]
            for hop in (1, 2):
                silent, sending = (
                    watch.heard(strategy, hop, power_mw, (sent, sent)) for sent in (sends & False, sends)
                )
                yield silent, sending
