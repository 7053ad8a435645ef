"""What is installed. Our own parts register exactly as a third party's do."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

FAMILIES = (
    "scenarios",
    "policies",
    "wardens",
    "routing",
    "processes",
    "traffic",
    "path_loss",
    "fading",
    "rates",
    "motion",
)
OUR_PACKAGES = ("netsim", "netsim_agents", "netsim_scenarios")


@cache
def registered(family: str) -> dict[str, EntryPoint]:
    """Entry points by name, for one of `FAMILIES`."""
    return {point.name.lower(): point for point in entry_points(group=f"netsim.{family}")}


def load_registered(family: str, name: str) -> Any:
    point = registered(family)[name.lower()]
    return point.load()


def is_ours(part: object) -> bool:
    """Whether it runs no code of a user's. A part of ours that calls other objects lists them in `wraps`."""
    return type(part).__module__.partition(".")[0] in OUR_PACKAGES and all(map(is_ours, getattr(part, "wraps", ())))


def is_third_party(name: str) -> bool:
    """Whether another package registers a part by this name."""
    points = (registered(family).get(name.lower()) for family in FAMILIES)
    return any(point and point.module.partition(".")[0] not in OUR_PACKAGES for point in points)


def summaries(family: str) -> dict[str, str]:
    """The first line of each registered part's docstring."""
    parts = {name: load_registered(family, name) for name in sorted(registered(family))}
    return {name: (part.__doc__ or "").strip().partition("\n")[0] for name, part in parts.items()}
