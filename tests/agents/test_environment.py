import copy

import numpy as np
import pytest
from oracles import records_of, reference
from pettingzoo.test import parallel_api_test, parallel_seed_test

import netsim
from netsim_agents.actors.deciding import mind_of
from netsim_agents.checkpoint import SHIPPED, read_actors
from netsim_agents.environments.relay_env import OBSERVATION, RelayEnv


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


def rewards(env, slots, jam=0.0):
    """R1 forwards, and the others jam alike."""
    found = []
    for _ in range(slots):
        env.step({name: np.array([name == "R1"], float) for name in env.agents})
        _, reward, _, _, info = env.step({name: np.array([jam]) for name in env.agents})
        found.append((reward["R1"], info["R1"]["backoff_db"]))
    return found


@pytest.mark.parametrize("changes", [{}, {"trust.enabled": True, "insiders.drop": ["R1"], "insiders.chance": 0.3}])
def test_a_copy_steps_on_alone(changes):
    env = RelayEnv(reference("four-jammers-pairs", changes), slots=12)
    env.reset(seed=1)
    rewards(env, 5)
    twin, idle = copy.deepcopy(env), dict.fromkeys(env.agents, np.zeros(1))
    assert rewards(twin, 6) == rewards(env, 6)
    env.step(idle)
    assert copy.deepcopy(env).step(idle)[1:] == env.step(idle)[1:] and not env.agents and twin.agents


@pytest.mark.parametrize(
    "changes",
    [
        {"wardens.strategy": "informed"},
        {"source.message_slots": 4, "wardens.strategy": None},
        {"wardens.noise_uncertainty_db": 2},
    ],
)
def test_the_reward_is_covert_against_the_scenarios_warden(changes):
    """With nobody jamming, the plan is that of a fixed policy, for which a run finds the covert power."""
    scenario = reference("no-jammer", {"radio.sinr_threshold_db": -60})
    env, simulation = RelayEnv(scenario.with_changes(changes)), netsim.Simulation(scenario.with_changes(changes))
    env.reset(seed=0)
    (reward, _), record, (against_egc,) = *rewards(env, 1, jam=-1), simulation.step(), records_of(scenario)
    found_db, wanted_db, egc_db = 10 * np.log10([2**reward - 1, record.sinr.min(), against_egc.sinr.min()])
    assert -1.5 < found_db - wanted_db < 0.3 and abs(found_db - egc_db) > 1
