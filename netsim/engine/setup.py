"""A scenario with its parts built: all that the engine needs, besides lanes."""

from dataclasses import dataclass, replace

import numpy as np

from netsim.channel.network import Network
from netsim.copying import copy_of
from netsim.engine.design import Design
from netsim.policies.base import Policy
from netsim.registry.parts import build_fading, build_motion, build_policy, build_rate_model, build_strategy
from netsim.scenario import Scenario
from netsim.topology import build_graph
from netsim.wardens.base import WardenStrategy


@dataclass(frozen=True)
class Setup:
    """`policy` and `strategy` are prototypes, which the engine copies.

    With no policy, the engine's caller supplies the actions. With no strategy, no warden decides.
    """

    network: Network
    policy: Policy | None = None
    strategy: WardenStrategy | None = None
    design: Design = Design()  # noqa: RUF009

    @classmethod
    def of(cls, scenario: Scenario) -> "Setup":
        network = compile_network(scenario)
        policy, strategy = build_policy(scenario.policy), build_strategy(scenario.strategy)
        policy.prepare(network)
        strategy.prepare(network)
        return cls(network, policy, strategy if network.wardens else None)

    def with_design(self, design: Design) -> "Setup":
        strategy = copy_of(self.strategy)
        if strategy is not None and design.fitted:
            strategy.load({name: np.reshape(values, shape) for name, (shape, values) in design.fitted.items()})
        return replace(self, strategy=strategy, design=design)

    @property
    def judges_messages(self) -> bool:
        return self.strategy is not None and self.strategy.judges_messages

    @property
    def remembers(self) -> bool:
        """Whether a slot depends on earlier ones, so that a replication must run in order."""
        return self.network.scenario.trust.enabled or any(
            part is not None and part.remembers for part in (self.policy, self.strategy)
        )


def compile_network(scenario: Scenario) -> Network:
    fading, rate_model = build_fading(scenario.channel.fading), build_rate_model(scenario.radio.rate_model)
    motions = {key: build_motion(part, key) for key, part in scenario.motion.items()}
    return Network(scenario, build_graph(scenario), fading, rate_model, motions)


def check_scenario(scenario: Scenario) -> Network:
    """Refuse what a run would refuse, but load no trained weights."""
    shipped = scenario.policy == Scenario().policy
    return Setup.of(scenario.with_changes({"policy": "rrs"} if shipped else {})).network
