"""`netsim.Simulation`."""

import os
from collections.abc import Callable, Iterable
from typing import Any

import networkx as nx
import numpy as np
import simpy

from netsim import interrupts
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes, lanes_that_fit
from netsim.engine.record import Observer, SlotRecord
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.network.public import graph_of
from netsim.progress import progress_bar
from netsim.registry.scenarios import ScenarioLike, with_parts
from netsim.results.result import Result
from netsim.results.tally import Tally
from netsim.running.ahead import ReadAhead, can_read_ahead
from netsim.running.job import Extent, result_of, whole_number
from netsim.running.tracing import Tracing
from netsim.scenario import limits
from netsim.verdict.designer import designed, probed_for_longer


class Simulation:
    """A run that steps slot by slot, with one lane a replication.

    The arguments are those of `run`. `expected_slots` is the length of run that a back-off is found for.
    The plans of a longer run are probed again, and if they fail there, so does the verdict.
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        *,
        policy: Any = None,
        warden: Any = None,
        design_against: Any = None,
        replications: int | range = 1,
        expected_slots: int | None = None,
        seed: int = 0,
        trace: str | os.PathLike[str] | None = None,
        trace_tables: Iterable[str] | None = None,
        trace_replications: Iterable[int] | None = None,
    ) -> None:
        setup = Setup.of(with_parts(scenario, policy, warden, design_against))
        self._extent = extent = Extent.checked(setup.network.scenario, replications, expected_slots, seed)
        self._tracing = Tracing(trace, trace_tables, trace_replications, extent)
        most = 8 * lanes_that_fit(setup.network)
        if len(extent.replications) > most:
            raise InputError(f"replications: a Simulation of this network holds at most {most:,}. Use netsim.run.")
        self._setup = setup = designed(setup, extent.slots, extent.seed)
        self._switched = False
        self._tally = Tally(setup.network, extent.replications)
        self._ahead = None
        if trace is None and can_read_ahead(setup, extent.replications):
            self._ahead = ReadAhead(setup, extent.replications, extent.seed, self._tally)
        observers: list[Observer] = [self._tally, *self._tracing.start(setup)]
        self._engine = self._ahead or Engine(setup, Lanes.of(extent.replications), extent.seed, observers)

    @property
    def env(self) -> simpy.Environment:
        """The SimPy environment, for your own processes. Its time is in seconds."""
        return self._engine.env

    @property
    def graph(self) -> nx.Graph:
        """The first replication's nodes where they now stand, and its links with their mean gains; read-only."""
        present = np.flatnonzero(self._engine.switches.present[:, 0]).tolist()
        return nx.freeze(graph_of(self._setup.network, self._engine.layout, 0, present))

    @property
    def slot(self) -> int:
        """The number of the next slot, which is also how many have run."""
        return self._engine.steps_done

    def at(self, slot: int) -> simpy.Event:
        """An event that fires before that slot's first phase."""
        env = self._engine.env
        time_s = env.boundary_s(whole_number("slot", slot, 0, limits.SLOTS))
        if time_s < env.now:
            raise InputError(f"at({slot}): that slot has already begun.")
        return env.at(time_s)

    def switch_off(self, relay: str) -> None:
        """Take a relay, jammer or interferer out of every replication, from the next slot that begins."""
        self._switch(relay, on=False)

    def switch_on(self, relay: str) -> None:
        """Undo `switch_off`."""
        self._switch(relay, on=True)

    def on_slot(self, callback: Observer) -> Observer:
        """Call `callback(record)` after each slot. Also works as a decorator."""

        def observe(record: SlotRecord) -> None:
            try:
                callback(record)
            except BaseException as error:  # The slot is over, so the simulation can go on afterwards.
                self._engine.env.harmless_errors.append(error)

        self._engine.observers.append(observe)
        return callback

    def on_rows(self, table: str, callback: Callable[[Any], object]) -> None:
        """Call `callback(frame)` after each slot, with that slot's rows of a trace table as a data frame."""
        from netsim.trace.rows import rows_of
        from netsim.trace.writer import checked_table

        name = checked_table(table)
        self._engine.explain()
        self.on_slot(lambda record: callback(rows_of(record, name, every_position=True).to_pandas()))

    def step(self) -> SlotRecord:
        """Run one slot and return its record."""
        self._advance(1)
        return self._engine.record

    def run(self, slots: int) -> Result:
        """Run this many more slots, and return the results of all so far."""
        self._advance(whole_number("slots", slots, 1, limits.SLOTS))
        return self.result()

    def result(self) -> Result:
        """The results of all slots so far. This also writes out the trace, and marks it complete."""
        if not self.slot:
            raise InputError("No slot has run yet. Call step() or run(slots) first.")
        if self._ahead:
            self._ahead.settle()
        if self._setup.design.findings and self.slot > self._setup.design.probed_slots:
            self._setup = probed_for_longer(self._setup, self.slot, self._extent.seed)
        uncovered = "relays were switched" if self._switched else ""
        return self._tracing.finish(result_of(self._setup, self._tally, self._extent, uncovered))

    def _advance(self, slots: int) -> None:
        """Ctrl-C waits for the end of a slot, so that the simulation can go on; a second one does not."""
        with interrupts.held(unless_repeated=True) as waiting, progress_bar("stepping", slots, slots > 100) as advance:
            for _ in range(slots):
                self._engine.run(1)
                advance(1)
                if waiting:
                    break

    def _switch(self, relay: str, on: bool) -> None:
        if isinstance(relay, list | tuple | set):
            raise InputError('switch: give one name in each call, such as "R1".')
        self._engine.switches.switch(
            self._setup.network.number_of(relay, "switch", "relay", "jammer", "interferer"), on
        )
        self._switched |= not on
