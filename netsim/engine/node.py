"""A node, as a user's own process sees it and acts through it."""

import math
from collections.abc import Callable, Generator
from contextlib import closing
from numbers import Real
from typing import Any

import numpy as np
import simpy
from numpy.typing import ArrayLike

from netsim.arrays import Array, frozen, lanes_first
from netsim.channel.air import Kind, Transmission
from netsim.engine.medium import Medium
from netsim.engine.meter import EnergyMeter
from netsim.errors import PartError
from netsim.network.feedback import Feedback
from netsim.network.lane_view import LaneView, LogEntry
from netsim.network.network import Network
from netsim.numerics.keyed import Draws
from netsim.numerics.units import from_db
from netsim.processes.base import Events, Process
from netsim.scenario import limits


class NodeHandle(LaneView):
    """What a process may know and do. None of it depends on whether the source has a message."""

    def __init__(self, medium: Medium, meter: EnergyMeter, number: int) -> None:
        self._medium, self._meter = medium, meter
        self._owner, self._number, self._key = "node", number, medium.network.keys[number]
        self._feedback: Feedback | None = None
        self._awaited_step, self._has_called = 0, set[str]()

    @property
    def _draws(self) -> Draws:  # type: ignore[override]
        return self._medium.draws

    @property
    def _log(self) -> list[LogEntry]:  # type: ignore[override]
        return self._medium.log

    @property
    def name(self) -> str:
        """Such as I1."""
        return self.network.names[self._number]

    @property
    def number(self) -> int:
        """Its place in `network.names`."""
        return self._number

    @property
    def network(self) -> Network:
        """Names, counts and linear constants, such as `slot_interval_s`; and the `scenario`."""
        return self._medium.network

    @property
    def env(self) -> simpy.Environment:
        """The SimPy environment. `env.now` is in seconds."""
        return self._medium.env

    @property
    def position_m(self) -> Array:
        """(lanes, 3) in the latest slot that has begun."""
        return lanes_first(self._medium.positions.known.positions[self._number])

    @property
    def on(self) -> Array:
        """(lanes,) whether the node is switched on."""
        return frozen(self._medium.switches.on[self._number])

    @property
    def energy_j(self) -> Array:
        """(lanes,) all that it has radiated in finished hops, as if every planned signal were sent; and by `transmit`."""
        return frozen(self._meter.energy_j[self._number].copy())

    @property
    def last_slot(self) -> Feedback | None:
        """The route and the pilots' SINRs of the latest slot that has ended; None in slot 0."""
        return self._feedback

    def wait(self, seconds: float) -> simpy.Event:
        """An event that fires after so long."""
        return self.env.timeout(self._seconds(seconds, "wait"))

    def next_slot(self) -> simpy.Event:
        """An event that fires as the next slot is about to begin, in time to switch for it."""
        medium = self._medium
        # A wait that ends on a boundary comes before that slot, which the process has then not yet had.
        is_due = medium.step > self._awaited_step and not medium.slot_has_begun
        self._awaited_step = medium.step + (not is_due)
        return medium.env.at(medium.env.boundary_s(self._awaited_step))

    def transmit(self, power_dbm: ArrayLike, duration_s: float) -> simpy.Event:
        """Send from now on, at one power or one for each lane; -inf is silent. The event fires when it is over.

        Receivers and wardens hear it, but it raises no budget. A node that is switched off sends nothing.
        """
        self._calls("transmit")
        medium = self._medium
        powers = self._for_each_lane(power_dbm, "iuf", "transmit", "a power in dBm")
        if not (powers <= 100).all():
            raise PartError(f"{self.name}.transmit: a power is {powers.max()} dBm. Give at most 100, or -inf.")
        if len(medium.others) >= limits.TRANSMISSIONS:
            raise PartError(
                f"{self.name}.transmit: over {limits.TRANSMISSIONS:,} in one slot. Send fewer, longer ones."
            )
        start_s, power_mw = medium.env.now, from_db(powers) * self.on
        end_s = max(medium.env.snapped_s(start_s + self._seconds(duration_s, "transmit")), start_s)
        if end_s > start_s:
            medium.transmit(Transmission(Kind.OTHER, self._number, power_mw[None], start_s, end_s))
            self._meter.energy_j[self._number] += power_mw * (duration_s / 1000)
        return medium.env.at(end_s)

    def switch(self, on: ArrayLike) -> None:
        """Switch the node on or off, in all lanes or in each, from the next slot that begins."""
        self._calls("switch")
        if self._number >= self.network.first_warden:
            raise PartError(f"{self.name}.switch: a warden always listens, since the verdict is against it.")
        self._medium.switches.switch(self._number, self._for_each_lane(on, "b", "switch", "true or false"))

    def send(self, bits: ArrayLike) -> None:
        """As a source: queue a message of so many bits, or one length for each lane; 0 is no message."""
        self._calls("send")
        lengths = self._for_each_lane(bits, "iuf", "send", "a length in bits").astype(float)
        if self._number not in self.network.sources:
            raise PartError(f"{self.name}.send: only a source has messages. To put power on the air, use transmit.")
        flow = self.network.sources.index(self._number) + 1
        if self.network.scenario.every_flow[flow - 1].traffic is None:
            key = f"flows.{flow}" if self.network.scenario.flows else "source"
            raise PartError(
                f'{self.name}.send needs a queue. Set {key}.traffic = "process", and covertness.window_slots.'
            )
        if not ((lengths >= 0) & (lengths <= limits.MESSAGE_BITS)).all():
            raise PartError(f"{self.name}.send: give lengths from 0 to {limits.MESSAGE_BITS:,} bits.")
        if self._medium.queues:  # A probe, which only needs plans, keeps none.
            self._medium.queues[flow].send(self.env.now, lengths)

    def _calls(self, method: str) -> None:
        self._has_called.add(method)
        if "send" in self._has_called and len(self._has_called) > 1:
            raise PartError(
                f"{self.name}'s process calls {' and '.join(sorted(self._has_called))}. One that knows of the messages "
                "cannot also transmit or switch, since that could give them away."
            )

    def _for_each_lane(self, value: ArrayLike, kinds: str, method: str, wanted: str) -> Array:
        array = np.asarray(value)
        if array.dtype.kind not in kinds or array.shape not in ((), (self.lanes,)):
            raise PartError(f"{self.name}.{method} needs {wanted}, or an array of shape ({self.lanes},) of them.")
        return np.broadcast_to(array, self.lanes)

    def _seconds(self, value: object, method: str) -> float:
        if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
            raise PartError(
                f"{self.name}.{method} needs one time of 0 s or more, since all lanes share the clock. "
                "To let lanes differ, transmit in short steps, with -inf dBm where a lane is silent."
            )
        return float(value)


def start(process: Process, node: NodeHandle) -> Events:
    events = process.run(node)
    if not isinstance(events, Generator):
        raise PartError(f"{type(process).__name__}.run must yield events, as in: yield node.wait(0.01).")
    return _only_events(events, type(process).__name__)


def _only_events(events: Events, who: str) -> Events:
    resume: Callable[[Any], simpy.Event] = events.send
    given: Any = None
    with closing(events):
        while True:
            try:
                event = resume(given)
            except StopIteration:
                return
            if not isinstance(event, simpy.Event):
                raise PartError(
                    f"{who}.run yielded {event!r:.40}, which is no event. To wait, yield node.wait(seconds)."
                )
            try:
                resume, given = events.send, (yield event)
            except Exception as error:  # Such as SimPy's Interrupt, which is the process's to handle.
                resume, given = events.throw, error
