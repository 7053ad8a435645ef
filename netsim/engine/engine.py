"""Starts the processes for one batch of lanes, and steps them."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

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
from netsim.engine.wardens import Wardens
from netsim.policies.base import Actor, Planner
from netsim.policies.rounds import Rounds
from netsim.policies.views import BidView
from netsim.processes.base import Events


class Engine:
    """Runs whole slots with `run`. With no policy, a slot takes `open_slot`, `send_bids`, `finish_slot`."""

    def __init__(self, setup: Setup, lanes: Lanes, seed: int, observers: Iterable[Observer] = ()) -> None:
        keep_freed_memory()
        network, policy = setup.network, setup.policy
        self.medium = medium = Medium(network, lanes, seed)
        self.env, self.observers, self.steps_done = medium.env, list(observers), 0
        medium.explains = any(getattr(observer, "wants_reasons", False) for observer in self.observers)
        self._record: SlotRecord | None = None
        for flow, traffic in setup.traffic.items():
            medium.queues[flow] = Queue(copy_of(traffic), network, medium.draws, flow)
        self._setup, self._caller = setup, CallersOrders()
        self._orders: Orders = self._caller
        if isinstance(policy, Planner):
            self._orders = PlannersOrders(policy, network, setup.design.backoffs)
        elif isinstance(policy, Actor):
            self._orders = ActorsOrders(policy, network)

        self._meter = EnergyMeter(medium) if setup.processes else None
        self._nodes = [NodeHandle(medium, self._meter, number) for number in setup.processes] if self._meter else []
        self._processes = self._create_processes()
        for process in self._processes:
            self.env.process(process)

    def _create_processes(self) -> list[Events]:
        """Those that wait for the same event hear of it in this order."""
        setup, medium, network = self._setup, self.medium, self._setup.network
        processes = [
            _repeated(medium.keep_time),
            _repeated(partial(control_channel, medium, [*map(copy_of, setup.routings)], setup.design.backoffs)),
            _repeated(partial(sources, medium, setup.judged_slots)),
            _repeated(partial(relays, medium, self._orders, Insiders(network))),
            _repeated(partial(destinations, medium)),
        ]
        if network.redraw.steady_rows:
            processes.append(_repeated(partial(interferers, medium)))
        if setup.strategy is not None:
            processes.append(_repeated(Wardens(medium, copy_of(setup.strategy), setup).listen))
        if network.scenario.trust.enabled:
            processes.append(trust(medium))
        if self._meter:
            processes.append(self._meter.run())
        processes += [start(copy_of(setup.processes[node.number]), node) for node in self._nodes]
        return [*processes, _repeated(self._record_slot)]

    @property
    def record(self) -> SlotRecord:
        """Of the slot that has just ended, until the next one begins."""
        assert self._record is not None
        return self._record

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
        self.env.run_until(lambda: self.steps_done >= goal)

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
        self.env.run_until(lambda: slot_start.is_under_way)
        return [[BidView(flow, number) for number in helpers] for flow in slot_start.latest.sensing.flows]

    def send_bids(self, bids: Array) -> Rounds:
        """Take (flows, relays, lanes) bids, run to just before the jamming, and return the rounds to be held."""
        self._caller.given_bids = np.array(bids, float, order="C")
        election = self.medium.election
        self.env.run_until(lambda: election.is_under_way)
        self._caller.rounds = Rounds(self.medium.slot_start.latest.sensing, election.latest)
        return self._caller.rounds

    def finish_slot(self) -> SlotRecord:
        """Once those rounds are over."""
        self.run(1)
        return self.record

    def _record_slot(self) -> Events:
        medium = self.medium
        yield from medium.slot_start
        self._record = None
        hops = yield from medium.slot_end
        self._record = record = SlotRecord(
            _setup=self._setup,
            _conduct=medium.conduct.latest,
            _bids=medium.bids.latest,
            _announcements=medium.announcements.latest,
            _activity=medium.activity.latest,
            _hops=hops,
            _delivered=medium.delivery.latest,
            _judgements=medium.judgements.latest if self._setup.strategy is not None else [],
            _others=medium.others,
            _present=medium.switches.present,
            _energy_j=self._meter.energy_j[list(self._setup.processes)] if self._meter else None,
            _queued={flow: Queued(queue, queue.events) for flow, queue in medium.queues.items()},
            _flow=0 if self._setup.network.flow else None,
        )
        for flow, queue in medium.queues.items():
            own = record.flows[flow - 1]
            queue.close_slot(hops[-1].air.end_s, own.offered_rate, own.delivered, own.radiated_mw)
        for observer in self.observers:
            observer(record)
        self.steps_done += 1
        for policy in self._orders.policies:
            if policy.remembers:
                policy.observe(record.feedback)
        for node in self._nodes:
            node._feedback = record.feedback


def _repeated(once: Callable[[], Events]) -> Events:
    """A process that starts afresh each time. So it lets go of its arrays, and the next slot reuses their memory."""
    while True:
        yield from once()
