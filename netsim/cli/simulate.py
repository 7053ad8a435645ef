"""`run`, `compare` and `audit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from netsim.cli import options
from netsim.cli.output import show, show_json
from netsim.defaults import REPLICATIONS


def run(
    scenario: options.ScenarioName,
    policy: options.Policy = None,
    warden: options.Warden = None,
    design_against: options.DesignAgainst = None,
    replications: options.Replications = REPLICATIONS,
    slots: options.Slots = None,
    seed: options.Seed = 0,
    trace: Annotated[Path | None, Option(help="Write every slot to this new folder.")] = None,
    trace_table: Annotated[list[str] | None, Option(help="Trace only this table. Repeat it for each.")] = None,
    trace_replication: Annotated[
        list[int] | None, Option(help="Trace only this replication. Repeat it for each.")
    ] = None,
    jobs: options.Jobs = None,
    dask: options.Dask = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Simulate one policy, and judge whether it is covert."""
    from netsim.results.tables import run_report
    from netsim.running.run import run

    resolved = options.resolve(scenario, settings, policy, warden, design_against)
    result = run(
        resolved,
        design_against=design_against or None,
        replications=replications,
        slots=slots,
        seed=seed,
        trace=trace,
        trace_tables=trace_table,
        trace_replications=trace_replication,
        jobs=jobs,
        dask=dask,
        progress=True,
    )
    show_json(result.to_dict()) if as_json else show(run_report(result))


def compare(
    scenario: options.ScenarioName,
    policies: options.Policies = None,
    warden: options.Warden = None,
    design_against: options.DesignAgainst = None,
    replications: options.Replications = REPLICATIONS,
    slots: options.Slots = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    dask: options.Dask = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Compare policies on the same fading. Default: rrs, max-min, greedy and rlrs."""
    from netsim.experiments.compare import DEFAULT_POLICIES, compare
    from netsim.results.tables import comparison_report

    resolved = options.resolve(
        scenario, settings, policies[0] if policies and len(policies) == 1 else None, warden, design_against
    )
    results = compare(
        resolved,
        policies or DEFAULT_POLICIES,
        design_against=design_against or None,
        replications=replications,
        slots=slots,
        seed=seed,
        jobs=jobs,
        dask=dask,
        progress=True,
    )
    show_json([result.to_dict() for result in results]) if as_json else show(comparison_report(results))


def audit(
    scenario: options.ScenarioName,
    policy: options.Policy = None,
    wardens: options.Wardens = None,
    design_against: options.DesignAgainst = None,
    plot: Annotated[Path | None, Option(help="Write the ROC curves to this new .png, .pdf or .svg file.")] = None,
    replications: options.Replications = REPLICATIONS,
    slots: options.Slots = None,
    seed: options.Seed = 0,
    settings: options.Settings = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Find out which wardens would catch a policy. It is designed against egc, and faces all by default."""
    from netsim.experiments.audit import audit
    from netsim.results.tables import audit_report

    resolved = options.resolve(
        scenario, settings, policy, wardens[0] if wardens and len(wardens) == 1 else None, design_against
    )
    results = audit(
        resolved,
        wardens,
        design_against=design_against or None,
        replications=replications,
        slots=slots,
        seed=seed,
        plot=plot,
        jobs=jobs,
        progress=True,
    )
    show_json([result.to_dict() for result in results]) if as_json else show(audit_report(results))
