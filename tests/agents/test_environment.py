import copy

import numpy as np
import pytest
from oracles import records_of, reference
from pettingzoo.test import parallel_api_test, parallel_seed_test

import netsim
from netsim_agents.actors.mind import perceptrons
from netsim_agents.checkpoint import SHIPPED, read_actors
from netsim_agents.environments.relay_env import RelayEnv


@pytest.mark.filterwarnings("error")
def test_pettingzoos_own_checks():
    parallel_api_test(RelayEnv(slots=10), num_cycles=50)
    parallel_api_test(RelayEnv(netsim.load("two-flows").with_changes({"control.rounds": 2}), slots=2), num_cycles=30)
    parallel_seed_test(lambda: RelayEnv(slots=10))


def test_the_shipped_actor_earns_in_it_what_it_earns_in_a_run():
    nets, env, rewards = perceptrons(read_actors(SHIPPED / "paper")[1]), RelayEnv(slots=6), []
    observations, _ = env.reset(seed=4)
    while env.agents:
        assert all(env.observation_space(name).contains(row) for name, row in observations.items())
        prefix, net = ("jam.", nets["jam"]) if observations["R1"][0] else ("bid.", nets["bid"])
        columns = [name.startswith(prefix) for name in env.observation_names]
        actions = {name: np.tanh(net(row[None, columns, None].copy())[0, 0]) for name, row in observations.items()}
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


def own_observation(view):
    gain = view.hops[-1].gain_to_receiver if isinstance(view, netsim.JamView) else view.gain_from_source
    return np.column_stack([np.log(gain) / 10 + 2, np.full(view.lanes, view.number / 8)])


@pytest.mark.parametrize(
    ("changes", "observe"),
    [
        ({}, None),
        ({"flows": netsim.load("two-flows").flows, "control.rounds": 2}, None),
        ({"routing": "direct", "jamming.full_duplex": True}, own_observation),
        ({"control.rounds": 2}, own_observation),
    ],
)
def test_a_function_earns_as_a_policy_what_it_earned_in_the_vector_environment(paper, changes, observe):
    scenario = paper.with_changes({"radio.sinr_threshold_db": -60, **changes})
    env = netsim.RelayVectorEnv(scenario, lanes=5, slots=3, observe=observe, render_mode="ansi")
    weights = np.random.default_rng(0).normal(
        size=(*env.single_observation_space.shape, *env.single_action_space.shape)
    )

    def act(observations):
        return np.tanh((observations[..., None] * weights).sum(axis=1) / 9) / 2

    (observations, _), total, cut_off = env.reset(seed=3), 0, [False]
    while not cut_off[0]:
        assert env.observation_space.contains(observations) and env.state_space.contains(env.state()[0])
        story, (observations, rewards, _, cut_off, info) = env.render(), env.step(act(observations))
        total += rewards.reshape(5, -1)[:, 0]
    records = records_of(scenario, 3, policy=netsim.FunctionActor(act, observe), replications=5, seed=3)
    assert total == pytest.approx(sum(record.offered_rate for record in records)) and total.any()
    assert info["final_obs"].shape == observations.shape and "Replication 0, slot 1" in story[0]


def test_a_users_reward_may_differ_between_helpers():
    env = RelayEnv(reward=lambda record: -record.jam_mw, render_mode="ansi")
    env.reset(seed=0)
    actions = {name: np.array([0.5 * (name == "R2")]) for name in env.agents}
    env.step(actions)
    rewards = env.step(actions)[1]
    assert (
        rewards["R2"] == 0 > rewards["R1"] and "R2 forwards" in env.render() and env.state_space.contains(env.state())
    )


def test_a_trained_function_runs_in_a_sweep_and_an_audit(quick_probes):
    policy = netsim.FunctionActor(lambda observations: observations[:, 2:3] / 10)
    rows = netsim.sweep("paper", {"topology.relays": [3, 5]}, policies=[policy], replications=20, slots=2)
    (audited,) = netsim.audit("paper", ["weighted"], policy=policy, replications=20, slots=2)
    assert rows.covert.all() and audited.backed_off.covert
