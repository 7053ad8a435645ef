"""One run, in shares for threads or worker processes. Its sums are whole numbers, so the split changes nothing."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise

from netsim import interrupts
from netsim.engine.lanes import lanes_for_a_thread, lanes_that_fit
from netsim.engine.record import Observer, SlotRecord
from netsim.engine.setup import Setup
from netsim.progress import progress_bar
from netsim.results.result import Result
from netsim.results.tally import Tally
from netsim.running.job import Extent, drive, result_of
from netsim.running.workers import Task, Workers

_SLOTS_A_SHARE, _MOST_SHARES = 2_000_000, 4096
_FEWEST_LANES_A_THREAD = 2500  # With fewer, a step is mostly Python, which threads cannot share.
_STEPS_WORTH_PROCESSES = 10_000


def measure(
    setup: Setup, extent: Extent, workers: Workers, observers: Sequence[Observer] = (), progress: bool = False
) -> Result:
    """Observers must bear being called from several threads. They keep the run in this process."""
    narrow = setup.remembers and len(extent.replications) < 2 * _FEWEST_LANES_A_THREAD
    is_long = narrow and extent.slots >= _STEPS_WORTH_PROCESSES
    workers = workers.for_work(setup.is_all_ours, may_leave=not observers, is_long=is_long)
    shares = [extent] if narrow and workers.starts_here else _shares(setup, extent, workers)
    total = Tally(setup.network, extent.replications)
    with interrupts.stoppable(), progress_bar(setup.network.scenario.policy.kind, extent.total, progress) as advance:
        done = [0] * len(shares)

        def counter(place: int) -> Observer:
            def count(record: SlotRecord) -> None:
                done[place] += (lanes := len(record.slot))
                advance(lanes)

            return count

        def task(place: int) -> Task[Tally]:
            work = partial(_tally, setup, extent, shares[place])
            return lambda away: partial(work, [] if away else [*observers, counter(place)])

        with closing(workers.values([*map(task, range(len(shares)))])) as finishing:
            for place, tally in finishing:
                total.absorb(tally)
                advance(shares[place].total - done[place])
    return result_of(setup, total, extent)


def _shares(setup: Setup, extent: Extent, workers: Workers) -> list[Extent]:
    """By replication; or by slot, where no part remembers and the replications are too few to fill each share's lanes."""
    whole, lanes = extent.replications, lanes_that_fit(setup.network, setup.queue_messages)
    if workers.starts_here and (extent.total < 2 * _FEWEST_LANES_A_THREAD or workers.count == 1):
        return [extent]
    if workers.starts_here and not (setup.policy and setup.policy._is_heavy):
        extent = replace(extent, lanes=extent.lanes or lanes_for_a_thread(setup.network, setup.queue_messages))
    shares_a_worker = max(extent.total // (_SLOTS_A_SHARE * workers.count), 1)
    count = workers.count * min(shares_a_worker, _MOST_SHARES // workers.count + 1)
    if not setup.is_all_ours:  # The first share shows whether the work is long, so it should be small.
        count = max(count, min(extent.total // (2 * lanes), 8 * workers.count))
    if setup.remembers:
        count = min(count, max(len(whole) // lanes, workers.count))
    elif len(whole) < count * lanes and extent.slots >= count:
        edges = pairwise(extent.slots * part // count for part in range(count + 1))
        return [replace(extent, first_slot=start, slots=stop - start) for start, stop in edges]
    count = min(count, len(whole))
    return [
        replace(extent, replications=whole[start:stop])
        for start, stop in pairwise(len(whole) * part // count for part in range(count + 1))
    ]


def _tally(setup: Setup, extent: Extent, share: Extent, observers: Sequence[Observer]) -> Tally:
    tally = Tally(setup.network, extent.replications)
    drive(setup, share, [tally, *observers])
    tally.release_queues()
    return tally
