"""The engine as a PettingZoo parallel environment, for learners from other libraries."""

from typing import Any, ClassVar

import numpy as np

from agents.actions import relative_jam_dbm
from agents.features import BID_FEATURES, JAM_FEATURES, bid_features, jam_inputs
from netsim.arrays import Array
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes
from netsim.engine.setup import Setup, compile_network
from netsim.errors import InputError
from netsim.registry.scenarios import ScenarioLike, load
from netsim.running.job import whole_number
from netsim.scenario import limits

try:
    from gymnasium.spaces import Box
    from pettingzoo import ParallelEnv
except ImportError:
    raise InputError(
        'PettingZoo needs an extra. In the project\'s folder: python -m pip install -e ".[pettingzoo]"'
    ) from None

OBSERVATION = ("jamming_step", "is_forwarder", *(f"bid.{n}" for n in BID_FEATURES), *(f"jam.{n}" for n in JAM_FEATURES))
_FIRST_JAM_FEATURE = len(OBSERVATION) - len(JAM_FEATURES)
Step = tuple[dict[str, Array], dict[str, float], dict[str, bool], dict[str, bool], dict[str, dict[str, Any]]]


class RelayEnv(ParallelEnv):  # type: ignore[misc]
    """Each relay and jammer is an agent. A slot takes two steps: all bid, then all choose their jamming.

    An action is one number in [-1, 1]. After the second step every agent's reward is the covert rate that
    the plan offers. An episode is one replication, and is truncated after `slots` slots.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "netsim_relays_v0", "render_modes": []}
    render_mode = None

    def __init__(self, scenario: ScenarioLike = "paper", slots: int = 50) -> None:
        self._setup = Setup(compile_network(load(scenario)))
        network = self._setup.network
        if not network.wardens:
            raise InputError("topology.wardens: with no warden there is nothing to learn. Add one.")
        self._slots = whole_number("slots", slots, 1, limits.SLOTS)
        self.possible_agents = network.names[: network.helpers]
        self.agents: list[str] = []
        self.observation_spaces = {name: Box(-12, 12, (len(OBSERVATION),)) for name in self.possible_agents}
        self.action_spaces = {name: Box(-1, 1, (1,)) for name in self.possible_agents}
        self._seed, self._episode = 0, -1

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], dict[str, dict[str, Any]]]:
        """Start replication 0 of a seed or, with no seed, the next replication."""
        self._seed, self._episode = (self._seed, self._episode + 1) if seed is None else (int(seed), 0)
        self._engine = Engine(self._setup, Lanes.of(range(self._episode, self._episode + 1)), self._seed)
        self.agents = list(self.possible_agents)
        self._open_slot()
        return self._observations(), {name: {} for name in self.agents}

    def step(self, actions: dict[str, Array]) -> Step:
        if not self.agents:
            raise InputError("The episode is over, or has not begun. Call reset().")
        action, reward, info = self._checked(actions), 0.0, {}
        if self._unit_mw is None:
            self._bid(action)
        else:
            jam_dbm = relative_jam_dbm(action.clip(-1, 1), self._unit_mw, self._setup.network.scenario)
            record = self._engine.send_jamming(jam_dbm[None])
            reward = float(record.offered_rate[0] * ~record.exposed[0])
            info = {"forwarder": self.possible_agents[record.forwarder[0]], "exposed": bool(record.exposed[0])}
            self._open_slot()
        agents, cut_off = self.agents, self._engine.steps_done >= self._slots
        observations = self._observations()
        if cut_off:
            self.agents = []
        rewards, truncations = dict.fromkeys(agents, reward), dict.fromkeys(agents, cut_off)
        return (observations, rewards, dict.fromkeys(agents, False), truncations, {name: dict(info) for name in agents})

    def state(self) -> Array:
        """All agents' observations, for a central critic."""
        return self._rows.flatten()

    def _open_slot(self) -> None:
        self._unit_mw: Array | None = None
        self._rows = np.zeros((len(self.possible_agents), len(OBSERVATION)), np.float32)
        self._rows[:, 2:_FIRST_JAM_FEATURE] = [bid_features(view)[:, 0] for view in self._engine.open_slot()]

    def _bid(self, bids: Array) -> None:
        views = self._engine.send_bids(bids[None, : self._setup.network.relays])
        inputs = [jam_inputs(view) for view in views]
        self._unit_mw = np.concatenate([own.unit_mw for own in inputs])
        self._rows[:, 0] = self._rows[views[0].forwarder[0], 1] = 1
        self._rows[:, _FIRST_JAM_FEATURE:] = [own.features[:, 0] for own in inputs]

    def _observations(self) -> dict[str, Array]:
        return dict(zip(self.agents, self._rows.copy(), strict=True))

    def _checked(self, actions: dict[str, Array]) -> Array:
        rows = [np.ravel(actions.get(name, ())) for name in self.agents]
        for name, row in zip(self.agents, rows, strict=True):
            if row.shape != (1,) or np.isnan(row[0]):
                raise InputError(f"The action of {name} must be one number in [-1, 1], not {actions.get(name)!r}.")
        return np.concatenate(rows).astype(float)
