"""Two settings of the one learner."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Preset(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Literal["shared", "paper"]
    discount: float = Field(ge=0, lt=1)
    soft_update: float
    batch: int
    actor_rate: float
    critic_rate: float
    rate_halves_after: int  # Updates. The schedule must not depend on how long a training will last.
    bid_noise: float
    jam_noise: float
    replay_slots: int
    slots_a_round: int
    updates_a_round: int


PRESETS = {
    "shared": Preset(
        name="shared",
        discount=0.0,
        soft_update=0.01,
        batch=256,
        actor_rate=3e-3,
        critic_rate=3e-3,
        rate_halves_after=5000,
        bid_noise=0.4,
        jam_noise=0.06,
        replay_slots=16384,
        slots_a_round=2048,
        updates_a_round=25,
    ),
    "paper": Preset(
        name="paper",
        discount=0.99,
        soft_update=0.001,
        batch=128,
        actor_rate=1e-4,
        critic_rate=1e-3,
        rate_halves_after=50000,
        bid_noise=0.3,
        jam_noise=0.3,
        replay_slots=65536,
        slots_a_round=2048,
        updates_a_round=25,
    ),
}
