"""The work on one point of a sweep, which a worker may do: running it, or checking what was stored for it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from netsim import interrupts
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.experiments.sweeps.fingerprint import source_digest
from netsim.experiments.sweeps.folder import SavedPoint, this_version
from netsim.experiments.sweeps.grid import Point, describe
from netsim.experiments.sweeps.sliver import sliver_digest
from netsim.registry.scenarios import with_parts
from netsim.results.columns import Columns, result_cells
from netsim.running.job import Extent
from netsim.running.split import measure
from netsim.running.workers import Task, Workers
from netsim.scenario import Part
from netsim.verdict.designer import designed

Outcome = SavedPoint | str  # A point's result, or its error.


@dataclass(frozen=True)
class PointWork:
    point: Point
    extent: Extent | None
    against: tuple[Part, ...]
    needs_sliver: bool

    def task(self, stored: SavedPoint | None = None) -> Task[Outcome]:
        """The setup is built here, so that workers need none of the user's files or folders."""
        try:
            if self.point.scenario is None or self.extent is None:
                raise InputError(self.point.error)
            setup = Setup.of(with_parts(self.point.scenario, design_against=self.against or None))
            work: Callable[[], Outcome] = partial(_run, setup, self.extent, self.needs_sliver, stored)
        except (Exception, SystemExit) as error:
            interrupts.check()
            work = partial(str, describe(error))
        return lambda _: work


def _run(setup: Setup, extent: Extent, needs_sliver: bool, stored: SavedPoint | None) -> Outcome:
    try:
        sliver = sliver_digest(setup, extent) if needs_sliver else None
        if stored is not None and stored.sliver == sliver and not netsim_was_edited(stored):
            return stored
        setup = designed(setup, extent.slots, extent.seed, progress=False, may_fold=True)
        result = measure(setup, extent, Workers())
        return SavedPoint(
            result=result.to_dict(), sliver=sliver, netsim_version=this_version(), source_digest=source_digest()
        )
    except (Exception, SystemExit) as error:  # A user's part may raise anything; the other points go on.
        interrupts.check()
        return describe(error)


def netsim_was_edited(stored: SavedPoint) -> bool:
    return stored.netsim_version == this_version() and stored.source_digest != source_digest()


def same_numbers(first: SavedPoint, second: SavedPoint) -> bool:
    """To rounding, which differs between machines. Rows of version 1 have no count of control messages."""
    one, other = (result_cells({**point.result, "notes": ()}, Columns(flows=1)) for point in (first, second))
    return all(_same(one[name], other.get(name)) for name in one if not name.startswith("control_messages"))


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-12) or (math.isnan(one) and math.isnan(other))
    return bool(one == other)
