"""The engine, paused wherever helpers must decide. Both environments are built on it."""

from collections.abc import Callable, Generator
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes
from netsim.engine.record import SlotRecord
from netsim.engine.setup import Setup
from netsim.errors import InputError, PartError
from netsim.policies.views import BidView
from netsim_agents.actors.spans import spans_of
from netsim_agents.environments.encoding import Observe, jam_dbm, observation, observation_names, require_wardens

try:
    from gymnasium.spaces import Box
except ImportError:
    raise InputError(
        'Environments need an extra. In the project\'s folder: python -m pip install -e ".[pettingzoo]"'
    ) from None

Reward = Callable[[SlotRecord], Array]
RENDER_MODES = ["ansi"]


class Game:
    """A slot has a step for each flow's bids, one for the first round of jamming, and one for each helper in later rounds.

    Attributes:
        observations: (lanes, helpers, features); zeros for a helper whose turn it is not.
        acts: (helpers,) whose actions the next step uses.
        record: of the latest slot that has ended.
    """

    def __init__(self, setup: Setup, lanes: Lanes, seed: int, observe: Observe | None) -> None:
        self._engine = Engine(setup, lanes, seed)
        self._network = setup.network
        self._observe = observe
        self.record: SlotRecord | None = None
        self._steps = self._play()
        self._show(next(self._steps))

    def act(self, actions: Array) -> SlotRecord | None:
        """From (lanes, helpers, spans) actions. Returns the slot's record, if this step ends it."""
        before = self.record
        self._show(self._steps.send(actions))
        return None if self.record is before else self.record

    def close(self) -> None:
        self._steps.close()
        self._engine.close()

    def _play(self) -> Generator[list[BidView], Array]:
        network = self._network
        while True:
            flows, bids = self._engine.open_slot(), []
            for views in flows if network.holds_election else ():
                bids.append((yield views)[:, : network.relays, 0].T)
            rounds = self._engine.send_bids(np.array(bids))
            for turn in rounds.turns():
                actions = yield [*turn]
                for view in turn:
                    rounds.announce(view.number, jam_dbm(view, actions[:, view.number]).T)
            self.record = self._engine.finish_slot()

    def _show(self, views: list[BidView]) -> None:
        self.acts = np.zeros(self._network.helpers, bool)
        seen = [observation(view, self._observe) for view in views]
        features = self.observations.shape[2] if hasattr(self, "observations") else seen[0].shape[1]
        self.observations: Array = np.zeros((views[0].lanes, self._network.helpers, features), np.float32)
        for view, rows in zip(views, seen, strict=True):
            if rows.shape[1] != features:
                raise PartError(f"observe gave {features} features, and then {rows.shape[1]}. Pad them to one number.")
            self.acts[view.number], self.observations[:, view.number] = True, rows


def spaces(setup: Setup, observe: Observe | None) -> tuple[Box, Box, Box, tuple[str, ...]]:
    """Of one helper's observation and action, and of the state; and the observation's names, if they are ours."""
    network = setup.network
    require_wardens(network)
    names = () if observe else observation_names(network)
    features = len(names) or Game(setup, Lanes.of(range(1)), 0, observe).observations.shape[2]
    reach = np.inf if observe else 12
    return (
        Box(-reach, reach, (features,)),
        Box(-1, 1, (len(spans_of(network)),)),
        Box(-reach, reach, (network.helpers * features,)),
        names,
    )


def own_rewards(reward: Reward, record: SlotRecord) -> Array:
    """(lanes, helpers)"""
    given = np.asarray(reward(record), float)
    lanes = len(record.slot)
    helpers = record.network.helpers
    if given.shape not in ((lanes,), (lanes, helpers)):
        raise PartError(f"reward must return the shape ({lanes},) or ({lanes}, {helpers}), and gave {given.shape}.")
    if not np.isfinite(given).all():
        raise PartError("reward must return finite numbers, and gave NaN or infinity.")
    return np.broadcast_to(given.reshape(lanes, -1), (lanes, helpers))


def checked_render_mode(mode: Any) -> str | None:
    if mode not in (None, *RENDER_MODES):
        raise InputError(
            f'render_mode = {mode!r}: give "ansi" or None. For a picture, trace a run and use inspect --html.'
        )
    return mode and str(mode)


def rendered(record: SlotRecord | None) -> str:
    """The story of the first lane's latest slot."""
    from netsim.trace.slot_view import SlotView

    return str(SlotView.of(record)) if record else "No slot has ended yet."
