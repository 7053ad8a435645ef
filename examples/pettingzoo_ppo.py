"""Train one shared policy on the PettingZoo environment with Stable-Baselines3's PPO.

Needs: pip install ".[pettingzoo]" stable-baselines3
"""

import sys

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

from netsim import RelayEnv


class AgentsAsEnvs(VecEnv):
    """Shows each agent to PPO as an environment of its own, so that all share one policy."""

    def __init__(self, env):
        self.env, self.names = env, env.possible_agents
        super().__init__(len(self.names), env.observation_space("R1"), env.action_space("R1"))

    def reset(self):
        return np.stack(list(self.env.reset()[0].values()))

    def step_async(self, actions):
        self.actions = dict(zip(self.names, actions, strict=True))

    def step_wait(self):
        observations, rewards, _, cut_off, _ = (np.stack(list(part.values())) for part in self.env.step(self.actions))
        infos = [{"terminal_observation": row, "TimeLimit.truncated": cut_off[0]} for row in observations]
        return self.reset() if cut_off[0] else observations, rewards, cut_off, infos

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.env, attr_name)] * self.num_envs

    def close(self):
        self.env.close()

    set_attr = env_method = env_is_wrapped = None  # PPO does not use them.


def mean_rate(model, slots=400):
    envs, total = AgentsAsEnvs(RelayEnv("paper", slots=5)), 0.0
    envs.env.reset(seed=1)  # Layouts that training, on seed 0, does not see.
    observations = envs.reset()
    for _ in range(2 * slots):
        observations, rewards, _, _ = envs.step(model.predict(observations, deterministic=True)[0])
        total += rewards[0]
    return total / slots


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 80_000
options = {
    "n_steps": 256,
    "batch_size": 256,
    "gamma": 0.5,
    "learning_rate": 1e-3,
    "policy_kwargs": {"log_std_init": -1},
}
model = PPO("MlpPolicy", AgentsAsEnvs(RelayEnv("paper", slots=5)), **options)
print(f"before: {mean_rate(model):.2f} bit/s/Hz")
print(f"after:  {mean_rate(model.learn(steps)):.2f} bit/s/Hz")
