"""The learner on small tasks whose answers are known."""

import pytest
import torch

from netsim.engine.setup import Setup
from netsim_agents.checkpoint import PolicyCard
from netsim_agents.presets import PRESETS
from netsim_agents.training.critics import JointCritics
from netsim_agents.training.experience import Room, collect
from netsim_agents.training.exploring import Explorer
from netsim_agents.training.learners import make_learner, snapshot
from netsim_agents.training.maddpg import Maddpg
from netsim_agents.training.modules import OneStepActors


def test_two_agents_learn_to_cooperate_for_a_reward_that_comes_a_step_later():
    """Their actions must add up to a cue, and differ by 0.4. What they earn shows only in the next state."""
    torch.manual_seed(0)
    learner = Maddpg(OneStepActors(2, [2, 32, 2]), JointCritics(2, 2, 2, [64, 64]), discount=0.5, soft_update=0.1)
    learner.set_learning_rates(3e-3, 3e-3)

    def state(earned):
        return torch.stack([torch.rand(256) - 0.5, earned], dim=1)[:, None].expand(-1, 2, -1)

    def earnings(now, action):
        first, second = action[..., 0]
        return 1 - (first + second - now[:, 0, 0]) ** 2 - (first - second - 0.4) ** 2

    for _ in range(700):
        now = state(torch.rand(256) * 2 - 1)
        action = (learner.actors.act({"bid_features": now}).detach() + 0.3 * torch.randn(2, 256, 2)).clamp(-1, 1)
        batch = {
            "bid_features": now,
            "action": action.transpose(0, 1),
            "next.bid_features": state(earnings(now, action)),
        }
        learner.update({**batch, "reward": now[:, 0, 1]})
    best = learner.actors.act({"bid_features": now})
    assert earnings(now, best).mean() > 0.97  # Doing nothing earns 0.76, and the optimum 1.
    assert (learner.critics({"bid_features": now}, best) - now[:, 0, 1]).mean().item() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("name", PRESETS)
def test_a_transition_leads_to_the_next_slot_of_the_same_network(paper, name):
    preset = PRESETS[name].model_copy(update={"discount": 0.5})
    mind = snapshot(make_learner(PolicyCard(preset=preset, helpers=8, trained_on={})).actors, by_hop=False)
    setup = Setup.bare(paper.with_changes({"channel.correlation": 0.8}))
    batch = collect(setup, Explorer(**vars(mind), preset=preset), range(2000), 0, Room(8, 4, False, False), None)
    key = "bid_features" if name == "paper" else "state_features"
    fade, next_fade = (batch[each][..., 0].flatten() for each in (key, f"next.{key}"))
    assert 0.25 < torch.corrcoef(torch.stack([fade, next_fade]))[0, 1] < 0.75


def toy_learner(discount, soft_update):
    torch.manual_seed(0)
    learner = Maddpg(OneStepActors(3, [4, 16, 2]), JointCritics(3, 3, 4, [32]), discount, soft_update)
    state = torch.randn(128, 3, 4)
    return learner, {
        "bid_features": state,
        "next.bid_features": state.roll(1, 0),
        "action": torch.rand(128, 3, 2) * 2 - 1,
    }


def test_a_cut_off_episode_is_bootstrapped():
    learner, batch = toy_learner(discount=0.5, soft_update=0.2)
    learner.set_learning_rates(0, 0.01)
    for _ in range(400):
        learner.update(
            {**batch, "action": learner.actors.act(batch).detach().transpose(0, 1), "reward": torch.ones(128)}
        )
    value = learner.critics(batch, learner.actors.act(batch))
    assert value.mean().item() == pytest.approx(1 / (1 - 0.5), rel=0.05)


def test_targets_move_by_the_soft_update():
    learner, batch = toy_learner(discount=0.9, soft_update=0.25)
    before = learner.target_critics.net.weights[0].clone()
    learner.update({**batch, "reward": torch.ones(128)})
    after = learner.target_critics.net.weights[0]
    assert not torch.equal(after, before)
    assert torch.allclose(after, 0.75 * before + 0.25 * learner.critics.net.weights[0])


def test_each_critic_judges_only_its_own_agents_proposal():
    learner, batch = toy_learner(0.9, 0.1)
    taken, proposed = batch["action"].transpose(0, 1), learner.actors.act(batch)
    fast = learner.critics.judge(batch, taken, proposed)[1]
    for agent in range(3):
        joint = torch.where(torch.arange(3)[:, None, None] == agent, proposed, taken)
        assert torch.allclose(fast[agent], learner.critics(batch, joint)[agent], atol=1e-6)
