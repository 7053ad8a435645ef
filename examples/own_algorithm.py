"""Train relays with Stable-Baselines3's PPO in the vector environment, and run the result as a policy.

Needs: pip install ".[pettingzoo]" stable-baselines3
"""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

import netsim


class ForBaselines(VecEnv):
    """Stable-Baselines3 has a vector convention of its own."""

    def __init__(self, env):
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self):
        return self.env.reset()[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, _, cut_off, _ = self.env.step(self.actions)
        return observations, rewards, cut_off, [{}] * self.num_envs

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.env, attr_name)] * self.num_envs

    def close(self):
        self.env.close()

    set_attr = env_method = env_is_wrapped = None  # PPO does not use them.


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 400_000
env = ForBaselines(netsim.RelayVectorEnv("paper", lanes=256, slots=1))
options = {
    "n_steps": 8,
    "batch_size": 1024,
    "n_epochs": 4,
    "learning_rate": 1e-3,
    "policy_kwargs": {"log_std_init": -1},
}
model = PPO("MlpPolicy", env, seed=0, **options).learn(steps)

policy = netsim.FunctionActor(lambda observations: model.predict(observations, deterministic=True)[0])
for name, result in zip(("max-min", "PPO"), netsim.compare("paper", ["max-min", policy], slots=5, seed=1), strict=True):
    print(f"{name}: {result.covert_rate.mean:.3f} bit/s/Hz, {result.verdict}")
