"""Stepping, where nothing remembers. A step's cost is mostly Python's, so slots are computed ahead in blocks."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.channel.layout import Layout
from netsim.engine.clock import AFTER_USERS, BEFORE_USERS, Clock
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes
from netsim.engine.record import Observer, SlotRecord
from netsim.engine.setup import Setup
from netsim.engine.switches import Switches
from netsim.processes.base import Events

_CALM_SLOTS = 16  # Blocks begin once so many slots have passed with no switch.
_GROWTH = 4  # A block is so many times as long as the calm before it.
_MOST_LANES = 4096
MOST_REPLICATIONS = _MOST_LANES // 4  # With more, a single slot fills the lanes well enough.


def can_read_ahead(setup: Setup, replications: range) -> bool:
    """A user's part could read what the user's own processes change between slots, so it is never asked ahead."""
    return setup.is_all_ours and not setup.remembers and len(replications) <= MOST_REPLICATIONS


class ReadAhead:
    """Stands in for an `Engine`, with a clock and switches of its own. A switch throws away what was computed ahead.

    Args:
        tally: takes many slots at once. It gets each slot once, by the time that `settle` returns.
    """

    def __init__(self, setup: Setup, replications: range, seed: int, tally: Observer) -> None:
        self._setup = setup
        self._replications = replications
        self._seed = seed
        self._tally = tally
        network = setup.network
        self.env = Clock(network.slot_interval_s, network.scenario.radio.hop_duration_s, network.hops)
        self.switches = Switches(network, Lanes.of(replications).draws(seed, 0))
        self.observers: list[Observer] = []
        self.record: SlotRecord
        self.steps_done, self._explains, self._calm_slots = 0, False, 0
        self._block = _Block(self._start(0, 1, self.switches.on), -1, 1, self.switches.on)
        self._begun = self._summed = 0  # Slots.
        self.env.process(self._keep_time())

    @property
    def layout(self) -> Layout:
        """Of the first replication, in the latest slot that has begun."""
        lane = self._begun - 1 - self._block.first
        return self._block.engine.medium.positions.known.in_lanes(np.array([lane]))

    def explain(self) -> None:
        """From now on, hand out whole records with their reasons, from which a trace's rows can be made."""
        self._explains = True

    def run(self, steps: int) -> None:
        goal = self.steps_done + steps
        self.env.run_until(lambda: self.steps_done >= goal)

    def settle(self) -> None:
        """Hand the tally the slots that have ended. A block that is only partly used is computed again, to its length."""
        block, count = self._block, self.steps_done - self._summed
        if count:
            engine = block.engine
            if count < block.slots:
                (engine := self._start(self._summed, count, block.on)).run(1)
            self._tally(engine.record)
            self._summed = self.steps_done

    def _keep_time(self) -> Events:
        env = self.env
        while True:
            yield env.at(env.boundary_s(self.steps_done), AFTER_USERS)
            record, self._begun = self._next_record(), self.steps_done + 1
            yield env.at(env.boundary_s(self.steps_done + 1), BEFORE_USERS)
            self.record, self.steps_done = record, self.steps_done + 1
            for observer in self.observers:
                observer(record)

    def _next_record(self) -> SlotRecord:
        block, slot, on = self._block, self.steps_done, self.switches.on
        self._calm_slots = self._calm_slots + 1 if on is block.on and not self._explains else 0
        if slot == block.first + block.slots or (block.slots > 1 and not self._calm_slots):
            self.settle()
            slots = 1
            if self._calm_slots > _CALM_SLOTS:
                slots = min(_GROWTH * self._calm_slots, _MOST_LANES // len(self._replications))
            follows = slots == block.slots and slot == block.first + block.slots
            engine = block.engine if follows else self._start(slot, slots, on)
            if on is not block.on:
                engine.medium.switches.on = on.repeat(slots, axis=1)
            engine.medium.explains |= self._explains
            engine.run(1)
            self._block = block = _Block(engine, slot, slots, on)
        if block.slots == 1:
            return block.engine.record
        return _SlotOfBlock(block.engine.record, slice(slot - block.first, None, block.slots), block.values)

    def _start(self, first: int, slots: int, on: Array) -> Engine:
        engine = Engine(self._setup, Lanes.of(self._replications, first, slots), self._seed)
        engine.medium.switches.on = on.repeat(slots, axis=1)
        return engine


@dataclass
class _Block:
    engine: Engine
    first: int
    slots: int
    on: Array
    values: dict[tuple[int | None, str], Any] = field(default_factory=dict)


class _SlotOfBlock(SlotRecord):
    """One slot's lanes of a record. Each value is computed once for the whole block."""

    _whole: SlotRecord
    _lanes: slice
    _values: dict[tuple[int | None, str], Any]

    def __init__(self, whole: SlotRecord, lanes: slice, values: dict[tuple[int | None, str], Any]) -> None:
        vars(self).update(_whole=whole, _lanes=lanes, _values=values)

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("_"):
            return super().__getattribute__(name)
        whole, lanes, values = self._whole, self._lanes, self._values
        if name == "flows":
            return tuple(_SlotOfBlock(flow, lanes, values) for flow in whole.flows)
        if (whole._flow, name) not in values:
            values[whole._flow, name] = getattr(whole, name)
        value = values[whole._flow, name]
        return value[lanes] if isinstance(value, np.ndarray) else value.in_lanes(lanes) if name == "feedback" else value
