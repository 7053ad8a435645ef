"""One large run, split over workers by replication."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise

from netsim import interrupts
from netsim.engine.lanes import lanes_that_fit
from netsim.engine.setup import Setup
from netsim.progress import progress_bar
from netsim.results.result import Result
from netsim.results.tally import Tally
from netsim.running.job import Extent, drive, result_of
from netsim.running.workers import WorkerDied, Workers

_SLOTS_A_TASK, _MOST_TASKS = 500_000, 4096


def measure_split(setup: Setup, extent: Extent, workers: Workers, progress: bool) -> Result:
    whole = extent.replications
    count = min(extent.total // _SLOTS_A_TASK, _MOST_TASKS)
    if setup.remembers:  # Such a run has only its replications to fill lanes with.
        count = min(count, len(whole) // lanes_that_fit(setup.network) * 4)
    count = min(max(count, workers.jobs, 2), len(whole))
    shares = [whole[start:stop] for start, stop in pairwise(len(whole) * part // count for part in range(count + 1))]
    total, tasks = Tally(setup.network, whole), (partial(_attempt, setup, extent, share) for share in shares)
    with (
        interrupts.stoppable(),
        progress_bar(setup.network.scenario.policy.kind, count, progress) as advance,
        closing(workers.map(tasks)) as finishing,
    ):
        for place, tally in finishing:
            if isinstance(tally, WorkerDied):
                raise tally
            total.absorb(tally or _tally_share(setup, extent, shares[place]))
            advance(1)
    return result_of(setup, total, extent)


def _attempt(setup: Setup, extent: Extent, share: range) -> Tally | None:
    """An error may not survive the way back. So a share that fails is run again at home, and raises it there."""
    try:
        return _tally_share(setup, extent, share)
    except Exception:
        return None


def _tally_share(setup: Setup, extent: Extent, share: range) -> Tally:
    tally = Tally(setup.network, extent.replications)
    drive(setup, replace(extent, replications=share), [tally])
    tally.release_queues()
    return tally
