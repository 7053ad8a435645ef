"""The engine as a PettingZoo parallel environment, for learners from other libraries."""

import copy
from typing import Any, ClassVar

import numpy as np

from netsim.arrays import Array
from netsim.engine.design import Design
from netsim.engine.lanes import Lanes
from netsim.engine.record import SlotRecord
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.numerics.units import from_db
from netsim.registry.scenarios import ScenarioLike, load
from netsim.running.job import whole_number
from netsim.scenario import limits
from netsim.verdict.designer import probing
from netsim.verdict.one_plan import plan_backoff_db
from netsim.verdict.threats import threats_of
from netsim_agents.environments.encoding import Observe
from netsim_agents.environments.game import (
    RENDER_MODES,
    Game,
    Reward,
    checked_render_mode,
    own_rewards,
    rendered,
    spaces,
)

# isort: split
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

Step = tuple[dict[str, Array], dict[str, float], dict[str, bool], dict[str, bool], dict[str, dict[str, Any]]]


class RelayEnv(ParallelEnv):  # type: ignore[misc]
    """Each helper is an agent. On `paper` a slot takes two steps: all bid, then all choose their jamming.

    An action lies in [-1, 1]. After a slot's last step every agent's reward is the rate that the plan offers, at a power
    that is covert against the scenario's warden. An episode is one replication, and is truncated after `slots` slots.

    Args:
        observe: your own observation: from a `BidView` or a `JamView` to (lanes, features).
        reward: your own reward: from a `SlotRecord` to (lanes,) or (lanes, helpers).
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "netsim_relays_v0", "render_modes": RENDER_MODES}

    def __init__(
        self,
        scenario: ScenarioLike = "paper",
        slots: int = 50,
        observe: Observe | None = None,
        reward: Reward | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._slots, scenario = whole_number("slots", slots, 1, limits.SLOTS), load(scenario)
        self._observe = observe
        self._reward = reward
        self.render_mode = checked_render_mode(render_mode)
        network = (bare := Setup.bare(scenario)).network
        observation_space, action_space, self.state_space, self.observation_names = spaces(bare, observe)
        # What a strategy learns, and what an odd channel hides, is found on the plans of a stand-in policy.
        stand_in = Setup.of(scenario.with_changes({"policy": "rrs"}))
        with probing(stand_in, self._slots, seed=0) as designer:
            self._setup = bare.with_design(Design(backoffs=designer.channel_backoffs))
            self._wardens = designer.beyond_the_budget(threats_of(scenario))
        self.possible_agents = network.names[: network.helpers]
        self.agents: list[str] = []
        self.observation_spaces = {name: copy.deepcopy(observation_space) for name in self.possible_agents}
        self.action_spaces = {name: copy.deepcopy(action_space) for name in self.possible_agents}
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
        self._first_slot, self._slots_done, self._actions = 0, 0, list[Array]()
        self._start()
        self.agents = list(self.possible_agents)
        return self._observations(), self._infos({})

    def step(self, actions: dict[str, Array]) -> Step:
        if not self.agents:
            raise InputError("The episode is over, or has not begun. Call reset().")
        action = self._checked(actions)
        rewards = np.zeros(len(self.agents))
        info = dict[str, Any]()
        agents, self.agents = self.agents, []  # A step that is broken off ends the episode.
        self._actions.append(action)
        if record := self._game.act(action):
            rate, backoff_db = self._covert_rate(record)
            rewards += own_rewards(self._reward, record)[0] if self._reward else rate
            info = {"exposed": bool(record.exposed[0]), "backoff_db": backoff_db}
            info |= {"forwarder": agents[record.forwarder[0]]} if record.network.elects_one_relay else {}
            self._slots_done += 1
            if not self._setup.remembers:
                self._first_slot, self._actions = self._slots_done, []
        cut_off = self._slots_done >= self._slots
        self.agents = [] if cut_off else agents
        by_agent = dict(zip(agents, rewards.tolist(), strict=True))
        return (
            self._observations(),
            by_agent,
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, cut_off),
            self._infos(info),
        )

    def state(self) -> Array:
        """All agents' observations, for a central critic."""
        return self._game.observations.flatten()

    def render(self) -> str | None:
        """With `render_mode="ansi"`, the story of the latest slot."""
        return rendered(self._game.record) if self.render_mode else None

    def __getstate__(self) -> dict[str, Any]:
        """A running process cannot be copied. Draws are keyed, so a copy gets here again by the same actions."""
        return {name: value for name, value in vars(self).items() if name != "_game"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if self.agents:
            self._start()
            for action in self._actions:
                self._game.act(action)

    def _start(self) -> None:
        lanes = Lanes.of(range(self._episode, self._episode + 1), self._first_slot)
        self._game = Game(self._setup, lanes, self._seed, self._observe)

    def _covert_rate(self, record: SlotRecord) -> tuple[float, float | None]:
        """The rate, and the back-off at which it is covert; None if the plan carries nothing anyway."""
        if record.exposed[0] or not record.offered_rate[0]:
            return 0.0, None
        backoff_db = max((plan_backoff_db(record, warden) for warden in self._wardens), default=0.0)
        if backoff_db and record.network.scenario.source.power_dbm is not None:
            return 0.0, backoff_db  # A fixed power is never backed off.
        powers = record._conduct.agreement
        planned, backed_off = (powers.pilots.sinr(powers.sent_mw * share) for share in (1, from_db(-backoff_db)))
        sinr = record._sinr * backed_off / np.maximum(planned, 1e-300)
        rates = record.network.rate(record._routes.weakest(sinr)) * (record._offered_rates > 0)
        return float(rates.sum()), backoff_db

    def _observations(self) -> dict[str, Array]:
        return dict(zip(self.possible_agents, self._game.observations[0].copy(), strict=True))

    def _infos(self, shared: dict[str, Any]) -> dict[str, dict[str, Any]]:
        return {
            name: {**shared, "acts": bool(acts)}
            for name, acts in zip(self.possible_agents, self._game.acts, strict=True)
        }

    def _checked(self, actions: dict[str, Array]) -> Array:
        rows = [np.ravel(actions.get(name, ())) for name in self.agents]
        for name, row in zip(self.agents, rows, strict=True):
            if row.shape != (shape := self.action_spaces[name].shape) or np.isnan(row).any():
                raise InputError(
                    f"The action of {name} must have shape {shape} and lie in [-1, 1], not {actions.get(name)!r}."
                )
        return np.array([rows], float)
