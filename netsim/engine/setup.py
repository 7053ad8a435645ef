"""A scenario with its parts built: all that the engine needs, besides lanes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from netsim.channel.air import Audible
from netsim.copying import copy_of
from netsim.engine.design import Design
from netsim.engine.insiders import Insiders
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.numerics.keyed import Draws
from netsim.policies.base import Policy
from netsim.processes.base import Process
from netsim.registry import parts
from netsim.registry.entry_points import is_ours
from netsim.routing.base import Routing
from netsim.scenario import Part, Scenario, limits
from netsim.topology import build_graph, nodes_of_kind
from netsim.traffic.base import Traffic
from netsim.wardens.base import WardenStrategy, window_of


@dataclass(frozen=True)
class Setup:
    """The parts are prototypes, which the engine copies.

    With no policy, the engine's caller supplies the actions. With no strategy, no warden decides.
    """

    network: Network
    routings: tuple[Routing, ...]  # One for each flow.
    processes: Mapping[int, Process]  # By node number.
    traffic: Mapping[int, Traffic] = field(default_factory=dict)  # By flow, from 1. For the rest a coin decides.
    policy: Policy | None = None
    strategy: WardenStrategy | None = None
    design: Design = Design()  # noqa: RUF009
    recorded: Callable[[Draws, int], Audible] | None = None  # What wardens measure on a hop, in place of the air.

    @classmethod
    def of(cls, scenario: Scenario) -> "Setup":
        bare = cls.bare(scenario)
        policy = parts.build_policy(scenario.policy)
        strategy = parts.build_strategy(scenario.strategy)
        policy.prepare(bare.network)
        strategy.prepare(bare.network)
        window_of(strategy, scenario)
        traffic = {
            number: parts.build_traffic(
                flow.traffic, "source.traffic" if flow.traffic is scenario.source.traffic else f"flows.{number}.traffic"
            )
            for number, flow in enumerate(scenario.every_flow, start=1)
            if flow.traffic
        }
        if traffic and bare.network.wardens and scenario.covertness.window_slots is None:
            raise InputError(
                "Queued traffic needs covertness.window_slots. A queue sends in bursts, which give a warden more to "
                "add up, so say how many consecutive slots the promise covers: 1, or as many as a burst may last."
            )
        return replace(bare, traffic=traffic, policy=policy, strategy=strategy if bare.network.wardens else None)

    @classmethod
    def bare(cls, scenario: Scenario) -> "Setup":
        """With no policy and no strategy."""
        graph = build_graph(scenario)
        routing = parts.build_routing(
            scenario.routing or Part(kind="relay" if nodes_of_kind(graph, "relay") else "direct")
        )
        if type(routing.hops) is not int or not 1 <= routing.hops <= limits.HOPS:
            raise InputError(f"routing: it has {routing.hops!r} hops. Give a whole number from 1 to {limits.HOPS}.")
        laws = parts.build_link_laws(scenario.channel)
        rate_model = parts.build_rate_model(scenario.radio.rate_model)
        motions = {key: parts.build_motion(part, key) for key, part in scenario.motion.items()}
        network = Network(scenario, graph, laws, motions, rate_model, routing.hops, routing.uses_bids)
        routings = tuple(copy_of(routing) for _ in network.flows)
        for own, flow in zip(routings, network.flows, strict=True):
            own.prepare(flow)
        Insiders(network)  # It refuses what the routing cannot serve.
        processes = {key: parts.build_process(part, key) for key, part in scenario.processes.items()}
        return cls(network, routings, dict(sorted(network.by_node(processes, "processes").items())))

    def with_design(self, design: Design) -> "Setup":
        strategy = copy_of(self.strategy)
        if strategy is not None and design.fitted:
            strategy.load({name: np.reshape(values, shape) for name, (shape, values) in design.fitted.items()})
        return replace(self, strategy=strategy, design=design)

    @property
    def judged_slots(self) -> int:
        """The wardens decide once in so many slots of a run. It may be less than the window, if messages are shorter."""
        scenario = self.network.scenario
        window = 1 if self.strategy is None else window_of(self.strategy, scenario)
        return window if self.traffic else math.gcd(window, scenario.source.message_slots)

    @property
    def is_all_ours(self) -> bool:
        """Whether no code of a user's runs in a slot."""
        network = self.network
        laws = (*network.fading.laws, *network.path_loss.laws, *network.motions.values(), network.rate_model)
        acting = (self.policy, self.strategy, *self.routings, *self.processes.values(), *self.traffic.values())
        lays_out = any("layout" in rule for _, rule in network.graph.nodes(data=True))
        return not lays_out and all(is_ours(part) for part in (*laws, *acting) if part)

    @property
    def queue_messages(self) -> int:
        """The room in all queues."""
        return sum(traffic.queue_messages for traffic in self.traffic.values())

    def for_plans(self) -> "Setup":
        """With only what plans can depend on: no warden, and no queue unless trust rests on its acknowledgements."""
        return replace(self, strategy=None, traffic=self.traffic if self.network.scenario.trust.enabled else {})

    @property
    def remembers(self) -> bool:
        """Whether a slot depends on earlier ones, so that a replication must run in order."""
        stateful = any(part is not None and part.remembers for part in (*self.routings, self.policy, self.strategy))
        return (
            stateful
            or self.judged_slots > 1
            or bool(self.processes or self.traffic)
            or self.network.scenario.trust.enabled
        )


def compile_network(scenario: Scenario) -> Network:
    return Setup.bare(scenario).network


def check_scenario(scenario: Scenario) -> Network:
    """Refuse what a run would refuse, but load no trained weights."""
    shipped = scenario.policy == Scenario().policy
    return Setup.of(scenario.with_changes({"policy": "rrs"} if shipped else {})).network
