"""The engine as a Gymnasium vector environment, which steps many networks at once."""

from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.engine.design import Design
from netsim.engine.lanes import Lanes, lanes_that_fit
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.registry.scenarios import ScenarioLike, load
from netsim.running.job import whole_number
from netsim.scenario import limits
from netsim.verdict.designer import probing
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
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space


class RelayVectorEnv(VectorEnv[Array, Array, Array]):
    """Each of `lanes` independent networks has a sub-environment for each helper, so one shared policy can learn for all.

    Row `lane * helpers + helper` is that helper's. Steps and actions are those of `RelayEnv`. All episodes are truncated
    together after `slots` slots, and start again in the same step.
    """

    def __init__(
        self,
        scenario: ScenarioLike = "paper",
        lanes: int = 256,
        slots: int = 50,
        observe: Observe | None = None,
        reward: Reward | None = None,
        render_mode: str | None = None,
    ) -> None:
        bare = Setup.bare(resolved := load(scenario))
        self._slots = whole_number("slots", slots, 1, limits.SLOTS)
        self.lanes = whole_number("lanes", lanes, 1, 8 * lanes_that_fit(bare.network))
        self.helpers = bare.network.helpers
        self._observe = observe
        self._reward = reward
        self.render_mode = checked_render_mode(render_mode)
        self.single_observation_space, self.single_action_space, self.state_space, self.observation_names = spaces(
            bare, observe
        )
        self.num_envs = self.lanes * self.helpers
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": RENDER_MODES}
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        # The back-off for a stronger warden is that of the scenario's own policy. Plans unlike its own get a safe power.
        with probing(Setup.of(resolved), self._slots, seed=0) as designer:
            backoffs = designer.backoffs_against(threats_of(resolved))
        self._setup = bare.with_design(Design(backoffs=tuple(backoffs.values())))
        self._seed, self._episode = 0, -1
        self._game: Game | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Start the first `lanes` replications of a seed or, with no seed, the next ones."""
        super().reset(seed=seed)
        self._seed, self._episode = (self._seed, self._episode + 1) if seed is None else (int(seed), 0)
        self.close_extras()
        replications = range(self._episode * self.lanes, (self._episode + 1) * self.lanes)
        self._game = Game(self._setup, Lanes.of(replications), self._seed, self._observe)
        self._slots_done = 0
        return self._seen(self._game)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """`info["acts"]` marks the rows whose next action counts."""
        if (game := self._game) is None:
            raise InputError("The episode has not begun, or a step was broken off. Call reset().")
        action = np.asarray(actions, float)
        if action.size != np.prod(self.action_space.shape or ()) or np.isnan(action).any():
            raise InputError(
                f"The actions must be numbers in [-1, 1] of shape {self.action_space.shape}, not {action.shape}."
            )
        self._game, rewards = None, np.zeros((self.lanes, self.helpers))
        if record := game.act(action.reshape(self.lanes, self.helpers, -1)):
            rewards[:] = (
                own_rewards(self._reward, record) if self._reward else (record.offered_rate * ~record.exposed)[:, None]
            )
            self._slots_done += 1
        self._game, cut_off = game, np.full(self.num_envs, self._slots_done == self._slots)
        observations, info = self._seen(game)
        if cut_off[0]:
            final, (observations, info) = observations, self.reset()
            info |= {"final_obs": final, "_final_obs": cut_off.copy()}
        return observations, rewards.ravel(), np.zeros(self.num_envs, bool), cut_off, info

    def state(self) -> Array:
        """(lanes, helpers * features) all observations of each network, for a central critic."""
        if self._game is None:
            raise InputError("The episode has not begun. Call reset().")
        return self._game.observations.reshape(self.lanes, -1)

    def render(self) -> Any:
        """With `render_mode="ansi"`, the story of the first network's latest slot."""
        return (rendered(self._game.record if self._game else None),) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        if self._game:
            self._game.close()
        self._game = None

    def _seen(self, game: Game) -> tuple[Array, dict[str, Any]]:
        info = {"acts": np.tile(game.acts, self.lanes), "_acts": np.ones(self.num_envs, bool)}
        return game.observations.reshape(self.num_envs, -1), info
