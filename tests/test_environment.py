import numpy as np
import pytest
from oracles import records_of
from pettingzoo.test import parallel_api_test, parallel_seed_test

from agents.checkpoint import SHIPPED, read_actors
from agents.deciding import mind_of
from agents.environment import OBSERVATION, RelayEnv


@pytest.mark.filterwarnings("error")
def test_pettingzoos_own_checks():
    parallel_api_test(RelayEnv(slots=10), num_cycles=50)
    parallel_seed_test(lambda: RelayEnv(slots=10))


def test_the_shipped_actor_earns_in_it_what_it_earns_in_a_run():
    mind, env, rewards = mind_of(read_actors(SHIPPED)[1]), RelayEnv(slots=6), []
    observations, _ = env.reset(seed=4)
    while env.agents:
        assert all(env.observation_space(name).contains(row) for name, row in observations.items())
        prefix, net = ("jam.", mind.jam_net) if observations["R1"][0] else ("bid.", mind.bid_net)
        columns = [name.startswith(prefix) for name in OBSERVATION]
        actions = {name: np.tanh(net(row[columns, None], 0)[0]) for name, row in observations.items()}
        observations, reward, ended, cut_off, _ = env.step(actions)
        rewards.append(reward["R1"])
    assert all(cut_off.values()) and not any(ended.values())
    assert rewards[1::2] == pytest.approx([r.offered_rate[0] for r in records_of("paper", 6, seed=4)], rel=1e-4)
    assert max(rewards[1::2]) > 0 == max(rewards[::2])
