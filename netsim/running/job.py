"""A run's arguments, checked, and the loop that drives the engine over them."""

import numbers
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass

from netsim.defaults import SLOTS
from netsim.engine.engine import Engine
from netsim.engine.lanes import batches, lanes_that_fit
from netsim.engine.record import Observer
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.results.result import Result
from netsim.results.summary import summarise
from netsim.results.tally import Tally
from netsim.running.notes import notes_on
from netsim.scenario import Scenario, limits


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} = {value!r}: give a whole number from {least} to {most:,}.")
    return int(value)


def replication_range(replications: int | range) -> range:
    if not isinstance(replications, range):
        return range(whole_number("replications", replications, 1, limits.SLOTS))
    if replications.step != 1 or not 0 <= replications.start < replications.stop <= limits.SLOTS:
        raise InputError(f"replications = {replications}: give a count, or a range such as range(3, 4).")
    return replications


@dataclass(frozen=True)
class Extent:
    """Which slots to run."""

    replications: range
    slots: int
    seed: int
    lanes: int | None = None
    first_slot: int = 0  # Above 0 only for a share of a run in which nothing remembers.

    @classmethod
    def checked(
        cls, scenario: Scenario, replications: int | range, slots: int | None, seed: int, lanes: int | None = None
    ) -> "Extent":
        if slots is None:
            slots = SLOTS + -SLOTS % scenario.source.message_slots
        extent = cls(
            replication_range(replications),
            whole_number("slots", slots, 1, limits.SLOTS),
            whole_number("seed", seed, 0, limits.SEED),
            None if lanes is None else whole_number("lanes", lanes, 1, 2**20),
        )
        if extent.total > limits.SLOTS:
            raise InputError(f"replications x slots = {extent.total:,}: the limit is {limits.SLOTS:,}. Lower either.")
        if scenario.queues and len(extent.replications) > (
            most := limits.QUEUED_REPLICATIONS // len(scenario.every_flow)
        ):
            raise InputError(f"replications: with this queued traffic the limit is {most:,}.")
        return extent

    @property
    def total(self) -> int:
        return len(self.replications) * self.slots


def drive(setup: Setup, extent: Extent, observers: Iterable[Observer]) -> None:
    """Run every slot of the extent past the observers."""
    most_lanes = extent.lanes or lanes_that_fit(setup.network, setup.queue_messages)
    for lanes, steps in batches(
        extent.replications, extent.first_slot, extent.slots, most_lanes, fold=not setup.remembers
    ):
        with closing(Engine(setup, lanes, extent.seed, observers)) as engine:
            engine.run(steps)


def result_of(setup: Setup, tally: Tally, extent: Extent, uncovered: str = "") -> Result:
    replications = len(extent.replications)
    notes = list(notes_on(setup, replications))
    return summarise(setup, tally.by_unit(), replications, extent.seed, notes, uncovered, tally.accounts())
