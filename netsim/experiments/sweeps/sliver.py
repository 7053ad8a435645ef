"""What a point's code does, in few bytes: a digest of every decision in a sliver of its slots.

Reading a user's code would miss something, such as a default, a global or a network's weights. Running it does not.
"""

import hashlib
from contextlib import closing
from dataclasses import replace

import numpy as np

from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes, lanes_that_fit
from netsim.engine.record import SlotRecord
from netsim.engine.setup import Setup
from netsim.numerics.spreading import spread_over
from netsim.running.job import Extent, drive
from netsim.verdict.designer import Designer
from netsim.verdict.memory import choices
from netsim.verdict.threats import threats_of

_FEWEST_SLOTS, _ONE_IN = 4096, 50


def sliver_digest(setup: Setup, extent: Extent) -> str:
    """A fiftieth of the point's slots, and at least 4,096, from all over its length."""
    digest = hashlib.sha256(repr(setup.policy and setup.policy.notes(setup.network)).encode())

    def add(record: SlotRecord) -> None:
        decisions = [values for hop in record._judgements for values in (hop.score, hop.threshold)]
        flows = [values for flow in record.flows for values in (flow.power_mw, flow.sinr, flow.offered_rate)]
        events = [np.concatenate(queued.events) for queued in record._queued.values()]
        for values in (record.positions_m, choices(record), *flows, record.judged, *decisions, *events):
            digest.update(values.tobytes())

    scenario, designer = setup.network.scenario, Designer(setup, extent.slots, extent.seed)
    for part in (scenario.strategy, *(threats_of(scenario) if scenario.covertness.design_against else ())):
        facing = designer.unprobed(part)
        wanted = max(_FEWEST_SLOTS, extent.total // _ONE_IN)
        if facing.remembers or wanted >= extent.total:
            drive(facing, replace(extent, replications=extent.replications[: -(-wanted // extent.slots)]), [add])
            continue
        for start in range(0, wanted, most := lanes_that_fit(setup.network)):
            numbers = np.arange(start, min(start + most, wanted))
            replication = extent.replications.start + numbers * len(extent.replications) // wanted
            slot = spread_over(extent.slots, numbers)
            lanes = Lanes(replication.astype(np.uint32), slot.astype(np.uint32))
            with closing(Engine(facing, lanes, extent.seed, [add])) as engine:
                engine.run(1)
    return digest.hexdigest()[:16]
