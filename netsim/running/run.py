"""`netsim.run`."""

import os
from collections.abc import Iterable
from typing import Any

from netsim.defaults import REPLICATIONS
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.registry.scenarios import ScenarioLike, with_parts
from netsim.results.result import Result
from netsim.running.job import Extent
from netsim.running.split import measure
from netsim.running.tracing import Tracing
from netsim.running.workers import Workers
from netsim.threads import using_cores
from netsim.verdict.designer import designed


def run(
    scenario: ScenarioLike,
    *,
    policy: Any = None,
    warden: Any = None,
    design_against: Any = None,
    replications: int | range = REPLICATIONS,
    slots: int | None = None,
    seed: int = 0,
    trace: str | os.PathLike[str] | None = None,
    trace_tables: Iterable[str] | None = None,
    trace_replications: Iterable[int] | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    lanes: int | None = None,
    progress: bool = True,
) -> Result:
    """Simulate a scenario.

    Args:
        scenario: a scenario, or anything that `load` takes.
        policy: a name, a table with `kind`, `file.py:Name`, a trained folder or an object.
            Default: the scenario's.
        warden: the wardens' strategy, given in the same ways.
        design_against: the strategy that the network backs off for, a list of them, or "all".
            Default: the scenario's, or else the one that it faces.
        replications: how many; or a range, to rerun some alone.
        slots: in each replication. Default: 50, rounded up to whole messages.
        seed: fixes every draw.
        trace: a new folder to write every slot to.
        trace_tables, trace_replications: write only these. Default: all.
        jobs, dask: so many worker processes, or the Dask cluster at an address. Default: long work uses all cores.
        lanes: how many slots are computed at once. It changes no result.
        progress: show a bar, on a terminal or in a notebook, if the work lasts.
    """
    resolved = with_parts(scenario, policy, warden, design_against)
    extent = Extent.checked(resolved, replications, slots, seed, lanes)
    workers = Workers(jobs, dask)
    if trace is not None and dask is not None:
        raise InputError("A traced run stays on this machine. Leave out --dask.")
    tracing = Tracing(trace, trace_tables, trace_replications, extent)
    setup = Setup.of(resolved)
    with using_cores(jobs):
        setup = designed(setup, extent.slots, extent.seed, progress, may_fold=True)
    return tracing.finish(measure(setup, extent, workers, tracing.start(setup), progress))
