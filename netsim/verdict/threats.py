"""The strategies that a scenario is designed against."""

from netsim.registry.entry_points import load_registered, registered
from netsim.scenario import Part, Scenario

# From the mildest to the strongest, roughly.
_BUILT_IN = (
    "egc",
    "selection",
    "weighted",
    "vote",
    "likelihood",
    "accumulating",
    "adaptive",
    "learned",
    "hop-difference",
    "coherent",
    "informed",
)


def every_strategy(scenario: Scenario) -> list[Part]:
    """All that are registered, and apply to the scenario."""
    names = dict.fromkeys([*_BUILT_IN, *sorted(registered("wardens"))])
    return [Part(kind=name) for name in names if load_registered("wardens", name).applies_to(scenario)]


def threats_of(scenario: Scenario) -> list[Part]:
    named = scenario.covertness.design_against or (scenario.strategy,)
    return [each for part in named for each in (every_strategy(scenario)[::-1] if is_all(part) else [part])]


def is_all(part: Part) -> bool:
    return part.instance is None and part.kind.lower() == "all"
