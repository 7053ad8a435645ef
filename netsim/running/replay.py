"""`netsim.replay`."""

from typing import Any

from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes
from netsim.engine.setup import Setup
from netsim.progress import with_progress
from netsim.registry.scenarios import ScenarioLike, with_parts
from netsim.running.job import Extent, whole_number
from netsim.scenario import limits
from netsim.trace.slot_view import SlotView
from netsim.verdict.designer import designed


def replay(
    scenario: ScenarioLike,
    replication: int,
    slot: int,
    *,
    policy: Any = None,
    warden: Any = None,
    design_against: Any = None,
    slots: int | None = None,
    seed: int = 0,
) -> SlotView:
    """Rebuild one slot of a run, on one lane; from slot 0 if a part remembers. Give the run's own options."""
    resolved = with_parts(scenario, policy, warden, design_against)
    replication = whole_number("replication", replication, 0, limits.SLOTS - 1)
    slot = whole_number("slot", slot, 0, limits.SLOTS - 1)
    extent = Extent.checked(resolved, range(replication, replication + 1), slots, seed)
    setup = Setup.of(resolved)
    setup = designed(setup, extent.slots, extent.seed)
    first = 0 if setup.remembers else slot
    engine = Engine(setup, Lanes.of(extent.replications, first), extent.seed)
    engine.explain()
    for _ in with_progress("replaying", range(first, slot + 1)):
        engine.run(1)
    return SlotView.of(engine.record)
