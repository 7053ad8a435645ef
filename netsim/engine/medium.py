"""The medium: nodes put transmissions on it, and wait on its events."""

from collections.abc import Generator
from typing import Any, Generic, TypeVar

import numpy as np
import simpy

from netsim.arrays import Array
from netsim.channel.air import Air, Kind, Transmission
from netsim.channel.links import Links, SensedLinks
from netsim.channel.positions import Positions
from netsim.engine.clock import AFTER_USERS, BEFORE_USERS, Clock
from netsim.engine.lanes import Lanes
from netsim.engine.messages import Activity, Bids, Conduct, HopEnd, HopStart, Judgement, Slot
from netsim.engine.queue import Queue
from netsim.engine.switches import Switches
from netsim.network.lane_view import LogEntry
from netsim.network.network import Network
from netsim.network.powers import Powers
from netsim.network.public import PublicView
from netsim.network.route import Routes
from netsim.policies.views import Sensing
from netsim.processes.base import Events

Value = TypeVar("Value")


class Broadcast(Generic[Value]):
    """Something that happens again and again. `value = yield from broadcast` waits for the next time."""

    def __init__(self, env: Clock) -> None:
        self._env = env
        self.latest: Value
        self._renew()

    def __iter__(self) -> Generator[simpy.Event, Any, Value]:
        value: Value = yield self._event
        return value

    @property
    def is_under_way(self) -> bool:
        """Whether it has been sent, and nobody has heard it yet."""
        return self._event.triggered

    def send(self, value: Value) -> simpy.Event:
        """Yield what this returns to go on only after everyone has heard it."""
        self.latest = value
        self._env.trigger(self._event, value, self._env.now, BEFORE_USERS)
        return self._event

    def _renew(self, _: object = None) -> None:
        self._event = simpy.Event(self._env)
        self._event.callbacks.append(self._renew)


class Medium:
    """Its events are listed in the order in which a slot sends them."""

    def __init__(self, network: Network, lanes: Lanes, seed: int) -> None:
        self.env = env = Clock(network.slot_interval_s, network.scenario.radio.hop_duration_s, network.hops)
        self.slot_start = Broadcast[Slot](env)
        self.bids = Broadcast[Bids | None](env)
        self.election = Broadcast[Routes](env)
        self.announcements = Broadcast[list[Array]](env)
        self.agreement = Broadcast[Powers](env)
        self.conduct = Broadcast[Conduct](env)
        self.activity = Broadcast[Activity](env)
        self.hop_start = Broadcast[HopStart](env)
        self.hop_end = Broadcast[HopEnd](env)
        self.delivery = Broadcast[Array](env)
        self.judgements = Broadcast[list[Judgement]](env)
        self.slot_end = Broadcast[list[HopEnd]](env)
        broadcasts = [each for each in vars(self).values() if isinstance(each, Broadcast)]
        self._of_one_slot = [each for each in broadcasts if each is not self.activity]  # A window spans slots.

        self.network = network
        self.lanes = len(lanes.replication)
        self._lanes = lanes
        self._seed = seed
        self.step, self.slot_has_begun, self.draws = 0, False, lanes.draws(seed, 0)
        self.log: list[LogEntry] = []
        self.others: list[Transmission] = []  # Those of users' processes that reach into this slot or its gap.
        self.positions = Positions(network, self.draws)
        self.switches = Switches(network, self.draws)
        self.explains = False  # Whether a trace wants the reasons for each decision.
        self.queues: dict[int, Queue] = {}  # By flow, from 1.
        self._in_this_hop: list[Transmission] = []

    def transmit(self, transmission: Transmission) -> None:
        (self.others if transmission.kind is Kind.OTHER else self._in_this_hop).append(transmission)

    def keep_time(self) -> Events:
        """Start and end the next slot, and each of its hops."""
        env = self.env
        yield env.at(env.boundary_s(self.step), AFTER_USERS)
        self.slot_has_begun = True
        self.slot_start.send(slot := self._open_slot())
        yield from self.conduct

        hops = []
        for number in range(1, self.network.hops + 1):
            start = HopStart(number, (env.now, env.boundary_s(self.step, number)))
            self.hop_start.send(start)
            yield env.at(start.span_s[1], BEFORE_USERS)
            hops.append(self._end_hop(start))
            yield self.hop_end.send(hops[-1])

        yield env.at(env.boundary_s(self.step + 1), BEFORE_USERS)
        slot.sensing.forget()
        yield self.slot_end.send(hops)
        self._prepare_next_slot()

    def _prepare_next_slot(self) -> None:
        self.step, self.slot_has_begun = self.step + 1, False
        self.draws, self.log = self._lanes.draws(self._seed, self.step), []
        self.others = [each for each in self.others if each.end_s > self.env.now]
        for broadcast in self._of_one_slot:
            vars(broadcast).pop("latest", None)

    def _open_slot(self) -> Slot:
        network, draws, csi = self.network, self.draws, self.network.scenario.csi
        self.positions.advance(draws, network.slot_interval_s)
        known, true = self.positions.known, self.positions.true
        if self.switches.settle():
            known.memo = {}
        links = Links(true, draws)
        sensed = links if known is true else Links(known, draws)
        if csi.delay_slots or csi.error_db:
            sensed = SensedLinks(known, draws)
        public = PublicView(network, known, draws, self.switches.available, self.log)
        return Slot(
            self.env.now,
            links,
            Sensing(sensed, public),
            self.switches.available,
            self.switches.trust,
            self.switches.blame,
            self.log,
        )

    def _end_hop(self, start: HopStart) -> HopEnd:
        """Sum what was on the air at the receiver of each flow's signal."""
        network = self.network
        links = self.slot_start.latest.links
        routes = self.election.latest
        start_s, end_s = start.span_s
        others = [each for each in self.others if each.start_s < end_s and each.end_s > start_s]
        air = Air(start.number, start_s, end_s, [*self._in_this_hop, *others])
        self._in_this_hop = []
        (signal,), receiver = air.of_kind(Kind.SIGNAL), routes.receivers[start.number - 1]
        noise_mw = network.noise_mw(receiver)
        if impulses := network.radiometer.impulses:
            streams = (links.draws.stream(f"impulses/{start.number}", flow) for flow in range(len(routes.flows)))
            noise_mw = noise_mw * np.stack([impulses.noise_factor(random) for random in streams])
        reception = air.reception(signal, receiver, links, noise_mw)
        if not routes.is_whole:
            used = routes.used_by_flow[start.number - 1]
            reception = reception._replace(signal_mw=reception.signal_mw * used, sinr=reception.sinr * used)
        assert signal.sent is not None
        return HopEnd(air, signal, reception, signal.sent, reception.sinr >= network.sinr_threshold)
