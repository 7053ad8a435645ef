"""`netsim.compare`."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.experiments.sweeps.grid import label_of
from netsim.registry.scenarios import ScenarioLike, load, with_parts
from netsim.results.collections import Comparison
from netsim.results.result import Result
from netsim.results.summary import paired_difference
from netsim.running.run import run

DEFAULT_POLICIES = ("rrs", "max-min", "greedy", "rlrs")


def compare(
    scenario: ScenarioLike, policies: Sequence[Any] = DEFAULT_POLICIES, *, warden: Any = None, **options: Any
) -> Comparison:
    """Run each policy on the same layouts, fading and activity. Other options are those of `run`.

    Each result after the first has a `covert_rate_difference` from the first.
    """
    if isinstance(policies, str) or not policies:
        raise InputError('policies: give a list, such as ["rrs", "rlrs"].')
    if options.get("trace") is not None:
        raise InputError("trace: a comparison is several runs. Trace each with netsim.run.")
    base = load(scenario)
    scenarios = [with_parts(base, policy, warden) for policy in policies]
    for each in scenarios:
        Setup.of(each)  # A mistyped last policy should not cost the runs before it.
    first, *others = _told_apart([run(each, **options) for each in scenarios])
    return Comparison(
        [first, *(dataclasses.replace(one, covert_rate_difference=paired_difference(one, first)) for one in others)]
    )


def _told_apart(results: list[Result]) -> list[Result]:
    """Policies of one name get their options, as in a sweep; or else numbers, in the order given."""
    names = [result.policy for result in results]
    labels = [
        label_of(each.scenario.policy, (), "policy") if names.count(each.policy) > 1 else each.policy
        for each in results
    ]
    numbered = (
        f"{label} #{labels[: at + 1].count(label)}" if labels.count(label) > 1 else label
        for at, label in enumerate(labels)
    )
    return [dataclasses.replace(result, policy=name) for result, name in zip(results, numbered, strict=True)]
