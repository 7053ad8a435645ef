"""Starts the processes for one batch of lanes, and steps them."""

from collections.abc import Callable, Iterable

import numpy as np

from netsim import interrupts
from netsim.arrays import Array, keep_freed_memory
from netsim.channel.layout import Layout
from netsim.copying import copy_of
from netsim.engine.clock import Clock
from netsim.engine.control import control_channel
from netsim.engine.destination import destinations
from netsim.engine.insiders import Insiders
from netsim.engine.interferers import interferers
from netsim.engine.lanes import Lanes
from netsim.engine.medium import Broadcast, Medium
from netsim.engine.meter import EnergyMeter
from netsim.engine.node import NodeHandle, start
from netsim.engine.orders import ActorsOrders, CallersOrders, Orders, PlannersOrders
from netsim.engine.queue import Queue
from netsim.engine.record import Observer, Queued, SlotRecord
from netsim.engine.relays import relays
from netsim.engine.setup import Setup
from netsim.engine.source import sources
from netsim.engine.switches import Switches
from netsim.engine.trust import trust
from netsim.engine.wardens import wardens
from netsim.policies.base import Actor, Planner
from netsim.policies.rounds import Rounds
from netsim.policies.views import BidView
from netsim.processes.base import Events


class Engine:
    """Runs whole slots with `run`. With no policy, a slot takes `open_slot`, `send_bids`, `finish_slot`."""

    def __init__(self, setup: Setup, lanes: Lanes, seed: int, observers: Iterable[Observer] = ()) -> None:
        keep_freed_memory()
        network, policy, backoffs = setup.network, setup.policy, setup.design.backoffs
        self.medium = medium = Medium(network, lanes, seed)
        self.env, self.observers, self.steps_done = medium.env, list(observers), 0
        medium.explains = any(getattr(observer, "wants_reasons", False) for observer in self.observers)
        self.record: SlotRecord
        for flow, traffic in setup.traffic.items():
            medium.queues[flow] = Queue(copy_of(traffic), network, medium.draws, flow)
        self._setup, self._caller = setup, CallersOrders()
        self._orders: Orders = self._caller
        if isinstance(policy, Planner):
            self._orders = PlannersOrders(policy, network, backoffs)
        elif isinstance(policy, Actor):
            self._orders = ActorsOrders(policy, network)

        self._processes = [
            medium.keep_time(),
            control_channel(medium, [*map(copy_of, setup.routings)], backoffs),
            sources(medium, setup.judged_slots),
            relays(medium, self._orders, Insiders(network)),
            destinations(medium),
        ]
        if network.redraw.steady_rows:
            self._processes.append(interferers(medium))
        if setup.strategy is not None:
            self._processes.append(wardens(medium, copy_of(setup.strategy), setup))
        if network.scenario.trust.enabled:
            self._processes.append(trust(medium))
        self._meter, self._nodes = None, []
        if setup.processes:
            self._meter = EnergyMeter(medium)
            self._nodes = [NodeHandle(medium, self._meter, number) for number in setup.processes]
            own = (start(copy_of(setup.processes[node.number]), node) for node in self._nodes)
            self._processes += [self._meter.run(), *own]
        self._processes.append(self._record_slots())
        for process in self._processes:
            self.env.process(process)

    @property
    def switches(self) -> Switches:
        return self.medium.switches

    @property
    def layout(self) -> Layout:
        """As the network knows it, in the latest slot that has begun."""
        return self.medium.positions.known

    def explain(self) -> None:
        """From now on, keep the reasons for the wardens' decisions."""
        self.medium.explains = True

    def run(self, steps: int) -> None:
        goal = self.steps_done + steps
        self._run_until(lambda: self.steps_done >= goal)

    def close(self) -> None:
        """Free the arrays now. Suspended processes form cycles, which the collector would leave for long."""
        for process in self._processes:
            process.close()
        for holder in (*vars(self.medium).values(), self.medium, self):
            if isinstance(holder, Broadcast | Clock | Medium | Engine):
                vars(holder).clear()

    def open_slot(self) -> list[list[BidView]]:
        """Run to just before the bids, and return every helper's view of each flow."""
        slot_start, helpers = self.medium.slot_start, range(self._setup.network.helpers)
        self._run_until(lambda: slot_start.is_under_way)
        return [[BidView(flow, number) for number in helpers] for flow in slot_start.latest.sensing.flows]

    def send_bids(self, bids: Array) -> Rounds:
        """Take (flows, relays, lanes) bids, run to just before the jamming, and return the rounds to be held."""
        self._caller.given_bids, election = np.array(bids, float, order="C"), self.medium.election
        self._run_until(lambda: election.is_under_way)
        self._caller.rounds = Rounds(self.medium.slot_start.latest.sensing, election.latest)
        return self._caller.rounds

    def finish_slot(self) -> SlotRecord:
        """Once those rounds are over."""
        self.run(1)
        return self.record

    def _run_until(self, reached: Callable[[], bool]) -> None:
        """Not by SimPy's `run`, whose stop would stay in the queue after an error, and cut a later call short."""
        while not reached():
            interrupts.check()
            self.env.step()

    def _record_slots(self) -> Events:
        medium, learners = self.medium, [policy for policy in self._orders.policies if policy.remembers]
        while True:
            hops = yield from medium.slot_end
            judgements = medium.judgements.latest if self._setup.strategy is not None else []
            energy_j = self._meter.energy_j[list(self._setup.processes)] if self._meter else None
            self.record = record = SlotRecord(
                self._setup,
                medium.conduct.latest,
                medium.bids.latest,
                medium.announcements.latest,
                medium.activity.latest,
                hops,
                medium.delivery.latest,
                judgements,
                medium.others,
                medium.switches.present,
                energy_j,
                {flow: Queued(queue, queue.events) for flow, queue in medium.queues.items()},
                0 if self._setup.network.flow else None,
            )
            for flow, queue in medium.queues.items():
                own = record.flows[flow - 1]
                queue.close_slot(hops[-1].air.end_s, own.offered_rate, own.delivered, own.radiated_mw)
            for observer in self.observers:
                observer(record)
            self.steps_done += 1
            for policy in learners:
                policy.observe(record.feedback)
            for node in self._nodes:
                node._feedback = record.feedback
