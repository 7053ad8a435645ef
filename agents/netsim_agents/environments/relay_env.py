"""The engine as a PettingZoo parallel environment, for learners from other libraries."""

from typing import Any, ClassVar

import numpy as np

from netsim.arrays import Array
from netsim.engine.design import Design
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes
from netsim.engine.record import SlotRecord
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.numerics.units import from_db
from netsim.registry.scenarios import ScenarioLike, load
from netsim.running.job import whole_number
from netsim.scenario import limits
from netsim.verdict.designer import Designer
from netsim.verdict.one_plan import plan_backoff_db
from netsim.verdict.threats import threats_of
from netsim_agents.actors.actions import relative_jam_dbm
from netsim_agents.actors.features import BID_FEATURES, JAM_FEATURES, bid_features, jam_inputs
from netsim_agents.actors.policy import require_one_elected_relay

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

    An action is one number in [-1, 1]. After the second step every agent's reward is the rate that the
    plan offers, at a power that is covert against the scenario's warden. An episode is one replication, and is
    truncated after `slots` slots.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "netsim_relays_v0", "render_modes": []}
    render_mode = None
    observation_names = OBSERVATION

    def __init__(self, scenario: ScenarioLike = "paper", slots: int = 50) -> None:
        self._slots, scenario = whole_number("slots", slots, 1, limits.SLOTS), load(scenario)
        bare = Setup.bare(scenario)
        require_one_elected_relay(network := bare.network, "RelayEnv")
        if not network.wardens:
            raise InputError("topology.wardens: with no warden there is nothing to learn. Add one.")
        # What a strategy learns, and what an odd channel hides, is found on the plans of a stand-in policy.
        stand_in = Setup.of(scenario.with_changes({"policy": "rrs"}))
        designer = Designer(stand_in, self._slots, seed=0)
        self._setup = bare.with_design(Design(backoffs=designer.channel_backoffs))
        self._wardens = designer.beyond_the_budget(threats_of(scenario))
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
        self._first_slot, self._actions = 0, list[Array]()
        self._start()
        self.agents = list(self.possible_agents)
        return self._observations(), {name: {} for name in self.agents}

    def step(self, actions: dict[str, Array]) -> Step:
        if not self.agents:
            raise InputError("The episode is over, or has not begun. Call reset().")
        action, reward, info = self._checked(actions), 0.0, {}
        agents, self.agents = self.agents, []  # A step that is broken off ends the episode.
        if record := self._act(action):
            reward, backoff_db = self._covert_rate(record)
            forwarder = self.possible_agents[record.forwarder[0]]
            info = {"forwarder": forwarder, "exposed": bool(record.exposed[0]), "backoff_db": backoff_db}
        self._actions.append(action)
        if record and not self._setup.remembers:
            self._first_slot, self._actions = int(record.slot[0]) + 1, []
        cut_off = self._first_slot + len(self._actions) // 2 >= self._slots
        self.agents = [] if cut_off else agents
        rewards, truncations = dict.fromkeys(agents, reward), dict.fromkeys(agents, cut_off)
        infos = {name: dict(info) for name in agents}
        return self._observations(), rewards, dict.fromkeys(agents, False), truncations, infos

    def state(self) -> Array:
        """All agents' observations, for a central critic."""
        return self._rows.flatten()

    def __getstate__(self) -> dict[str, Any]:
        """A running process cannot be copied. Draws are keyed, so a copy gets here again by the same actions."""
        return {name: value for name, value in vars(self).items() if name != "_engine"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if self.agents:
            self._start()
            for action in self._actions:
                self._act(action)

    def _start(self) -> None:
        lanes = Lanes.of(range(self._episode, self._episode + 1), self._first_slot)
        self._engine = Engine(self._setup, lanes, self._seed)
        self._open_slot()

    def _act(self, action: Array) -> SlotRecord | None:
        """The slot's record, if this step ends it."""
        if self._unit_mw is None:
            self._bid(action)
            return None
        jam_dbm = relative_jam_dbm(action.clip(-1, 1), self._unit_mw, self._setup.network.scenario)
        record = self._engine.send_jamming(jam_dbm[None])
        self._open_slot()
        return record

    def _covert_rate(self, record: SlotRecord) -> tuple[float, float | None]:
        """The rate, and the back-off at which it is covert; None if the plan carries nothing anyway."""
        if record.exposed[0] or not record.offered_rate[0]:
            return 0.0, None
        backoff_db = max((plan_backoff_db(record, warden) for warden in self._wardens), default=0.0)
        if backoff_db and record.network.scenario.source.power_dbm is not None:
            return 0.0, backoff_db  # A fixed power is never backed off.
        return float(record.network.rate(record.weakest_sinr * from_db(-backoff_db))[0]), backoff_db

    def _open_slot(self) -> None:
        self._unit_mw: Array | None = None
        self._rows = np.zeros((len(self.possible_agents), len(OBSERVATION)), np.float32)
        self._rows[:, 2:_FIRST_JAM_FEATURE] = [bid_features(view)[:, 0] for view in self._engine.open_slot()[0]]

    def _bid(self, bids: Array) -> None:
        views = self._engine.send_bids(bids[None, : self._setup.network.relays, None])
        inputs = [jam_inputs(view) for view in views]
        self._unit_mw = np.concatenate([own.unit_mw for own in inputs])
        self._rows[:, 0] = self._rows[views[0].forwarder[0], 1] = 1
        self._rows[:, _FIRST_JAM_FEATURE:] = [own.features[:, 0] for own in inputs]

    def _observations(self) -> dict[str, Array]:
        return dict(zip(self.possible_agents, self._rows.copy(), strict=True))

    def _checked(self, actions: dict[str, Array]) -> Array:
        rows = [np.ravel(actions.get(name, ())) for name in self.agents]
        for name, row in zip(self.agents, rows, strict=True):
            if row.shape != (1,) or np.isnan(row[0]):
                raise InputError(f"The action of {name} must be one number in [-1, 1], not {actions.get(name)!r}.")
        return np.concatenate(rows).astype(float)
