"""Starts the processes for one batch of lanes, and steps them."""

from collections.abc import Iterable

import numpy as np

from netsim import interrupts
from netsim.arrays import Array, keep_freed_memory
from netsim.copying import copy_of
from netsim.engine import processes
from netsim.engine.clock import TICKS_PER_SLOT, Clock, Phase, Process, until
from netsim.engine.lanes import Lanes
from netsim.engine.medium import Medium
from netsim.engine.record import Observer, SlotRecord
from netsim.engine.setup import Setup
from netsim.engine.trust import trust
from netsim.policies.base import Actor, Feedback, Planner, Policy
from netsim.policies.views import BidView, JamView
from netsim.wardens.base import WardenFeedback


class Engine:
    """Runs whole slots with `run`. With no policy, a slot takes `open_slot`, `send_bids`, `send_jamming`."""

    def __init__(self, setup: Setup, lanes: Lanes, seed: int, observers: Iterable[Observer] = ()) -> None:
        keep_freed_memory()
        self.env = env = Clock()
        self.medium = medium = Medium(setup.network, lanes, seed)
        self.observers = list(observers)
        self.record: SlotRecord
        self._setup, self._strategy = setup, copy_of(setup.strategy)
        self._policies: list[Policy] = []
        self._processes: list[Process] = []
        self._start(self._open_and_close())
        self._start(processes.source(env, medium))
        self._start(processes.control_channel(env, medium, setup.design))
        self._start(processes.forwarder(env, medium))
        self._start(processes.destination(env, medium))
        if setup.network.scenario.trust.enabled:
            self._start(trust(env, medium))
        if self._strategy is not None:
            self._start(processes.wardens(env, medium, self._strategy, setup.design))
        if isinstance(setup.policy, Planner):
            self._policies.append(planner := copy_of(setup.policy))
            self._start(processes.planner(env, medium, planner, setup.design))
        elif isinstance(setup.policy, Actor):
            for number in range(setup.network.helpers):
                self._policies.append(actor := copy_of(setup.policy))
                self._start(processes.relay(env, medium, number, actor))

    @property
    def steps_done(self) -> int:
        return (int(self.env.now) + 1) // TICKS_PER_SLOT

    def run(self, steps: int) -> None:
        self._run_until(self.steps_done + steps, Phase.OPEN)

    def close(self) -> None:
        """Free the arrays now. Suspended processes form cycles, which the collector would leave for long."""
        for process in self._processes:
            process.close()
        vars(self.medium).clear()
        vars(self).clear()

    def open_slot(self) -> list[BidView]:
        """Run to just before the bids, and return every helper's view."""
        self._run_until(self.steps_done, Phase.BID)
        return [BidView(self.medium.slot.sensing, number) for number in range(self._setup.network.helpers)]

    def send_bids(self, bids: Array) -> list[JamView]:
        """Take (lanes, relays) bids, run to just before the jamming, and return every helper's view."""
        self.medium.slot.bids[:] = bids.T
        self._run_until(self.steps_done, Phase.JAM)
        return [JamView(self.medium.slot.sensing, number) for number in range(self._setup.network.helpers)]

    def send_jamming(self, jam_dbm: Array) -> SlotRecord:
        """Take (lanes, helpers) powers, and finish the slot."""
        self.medium.slot.asked_dbm[:] = jam_dbm.T
        self.run(1)
        return self.record

    def _start(self, process: Process) -> None:
        self._processes.append(process)
        self.env.process(process)

    def _run_until(self, step: int, phase: Phase) -> None:
        """Not by SimPy's `run`, whose stop would stay in the queue after an error, and cut a later call short."""
        env, tick = self.env, step * TICKS_PER_SLOT + phase
        while env.peek() < tick:
            interrupts.check()
            env.step()

    def _open_and_close(self) -> Process:
        while True:
            yield until(self.env, Phase.FADING)
            self.medium.open_slot(self.steps_done)
            yield until(self.env, Phase.CLOSE)
            self.record = SlotRecord(self.medium.slot, self._setup)
            for observer in self.observers:
                observer(self.record)
            if self._setup.remembers:
                self._give_feedback(self.record)

    def _give_feedback(self, record: SlotRecord) -> None:
        replication, slot = record.replication.astype(np.int64), record.slot.astype(np.int64)
        if self._policies and self._policies[0].remembers:
            feedback = Feedback(replication, slot, record.forwarder, record.offered_rate)
            for policy in self._policies:
                policy.observe(feedback)
        if self._strategy is not None and self._strategy.remembers and record.ends_message[0]:
            self._strategy.observe(WardenFeedback(replication, slot, record.active))
