"""What is installed. Our own parts register exactly as a third party's do."""

import importlib.util
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from netsim import interrupts
from netsim.errors import InputError

FAMILIES = ("scenarios", "policies", "wardens", "fading", "rates", "motion")
_OUR_PACKAGES = ("agents", "scenarios")


@cache
def registered(family: str) -> dict[str, EntryPoint]:
    """Entry points by name, for one of `FAMILIES`."""
    return {point.name.lower(): point for point in entry_points(group=f"netsim.{family}")}


def load_registered(family: str, name: str) -> Any:
    point = registered(family)[name.lower()]
    refuse_hidden(point.module.partition(".")[0])
    with interrupts.held(unless_repeated=True):  # An interrupt within torch's import aborts the process.
        return point.load()


def is_third_party(name: str) -> bool:
    """Whether another package registers a part by this name."""
    points = (registered(family).get(name.lower()) for family in FAMILIES)
    return any(point and point.module.partition(".")[0] not in ("netsim", *_OUR_PACKAGES) for point in points)


def summaries(family: str) -> dict[str, str]:
    """The first line of each registered part's docstring."""
    parts = {name: load_registered(family, name) for name in sorted(registered(family))}
    return {name: (part.__doc__ or "").strip().partition("\n")[0] for name, part in parts.items()}


def refuse_hidden(package: str) -> None:
    """Stop before a user's own file of the same name is imported in place of one of our packages."""
    if package not in _OUR_PACKAGES:
        return
    spec = importlib.util.find_spec(package)
    ours = Path(__file__).resolve().parents[2] / package
    found = Path(spec.origin or next(iter(spec.submodule_search_locations or ()))) if spec else ours
    if ours not in (found.resolve(), found.resolve().parent):
        raise InputError(f"{found} hides netsim's own `{package}` package. Rename it.")
