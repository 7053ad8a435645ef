"""The strategies that a scenario is designed against."""

from netsim.registry.entry_points import registered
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
    "informed",
)


def every_strategy(scenario: Scenario) -> list[Part]:
    """All that are registered; but egc judges single hops, and has no part in a longer window."""
    windowed = (scenario.covertness.window_slots or 1) > 1 and scenario.covertness.measure != "kl"
    names = dict.fromkeys([*_BUILT_IN, *sorted(registered("wardens"))])
    return [Part(kind=name) for name in names if not (windowed and name == "egc")]


def threats_of(scenario: Scenario) -> list[Part]:
    named = scenario.covertness.design_against or (scenario.strategy,)
    return [each for part in named for each in (every_strategy(scenario)[::-1] if is_all(part) else [part])]


def is_all(part: Part) -> bool:
    return part.instance is None and part.kind.lower() == "all"
