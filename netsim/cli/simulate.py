"""`run` and `compare`."""

from netsim.cli import options
from netsim.cli.output import show, show_json
from netsim.defaults import REPLICATIONS, SLOTS


def run(
    scenario: options.ScenarioName,
    policy: options.Policy = None,
    warden: options.Warden = None,
    replications: options.Replications = REPLICATIONS,
    slots: options.Slots = SLOTS,
    seed: options.Seed = 0,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Simulate one policy: rate, outage, detection error and the verdict."""
    from netsim.results.tables import run_report
    from netsim.running.run import run

    resolved = options.resolve(scenario, settings, policy, warden)
    result = run(resolved, replications=replications, slots=slots, seed=seed, progress=True)
    show_json(result.to_dict()) if as_json else show(run_report(result))


def compare(
    scenario: options.ScenarioName,
    policies: options.Policies = None,
    warden: options.Warden = None,
    replications: options.Replications = REPLICATIONS,
    slots: options.Slots = SLOTS,
    seed: options.Seed = 0,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Compare policies on the same fading. Default: rrs, max-min, greedy and rlrs."""
    from netsim.experiments.compare import DEFAULT_POLICIES, compare
    from netsim.results.tables import comparison_report

    resolved = options.resolve(scenario, settings, None, warden)
    results = compare(
        resolved,
        policies or DEFAULT_POLICIES,
        replications=replications,
        slots=slots,
        seed=seed,
        progress=True,
    )
    show_json([result.to_dict() for result in results]) if as_json else show(comparison_report(results))
