"""`netsim.run`."""

from typing import Any

from netsim.defaults import REPLICATIONS, SLOTS
from netsim.registry.scenarios import ScenarioLike, with_parts
from netsim.results.result import Result
from netsim.results.tally import Tally
from netsim.running.calibration import designed
from netsim.running.job import Extent, drive, result_of
from netsim.terminal import progress_bar


def run(
    scenario: ScenarioLike,
    *,
    policy: Any = None,
    warden: Any = None,
    replications: int | range = REPLICATIONS,
    slots: int = SLOTS,
    seed: int = 0,
    lanes: int | None = None,
    progress: bool = False,
) -> Result:
    """Simulate a scenario.

    Args:
        scenario: a scenario, or anything that `load` takes.
        policy: a name, a table with `kind`, `file.py:Name`, a trained folder or an object.
            Default: the scenario's.
        warden: the wardens' strategy, given in the same ways.
        replications: how many; or a range, to rerun some alone.
        slots: in each replication.
        seed: fixes every draw.
        lanes: how many slots are computed at once. It changes no result.
        progress: show a bar on a terminal.
    """
    extent = Extent.checked(replications, slots, seed, lanes)
    resolved = with_parts(scenario, policy, warden)
    setup = designed(resolved)
    tally = Tally(setup.network, extent.replications)
    with progress_bar(resolved.policy.kind, extent.total, progress) as advance:
        drive(setup, extent, [tally, lambda record: advance(len(record.slot))])
    return result_of(setup, tally, extent.replications, extent.seed)
