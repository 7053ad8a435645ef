"""Finds a scenario by name, TOML path or `file.py:name`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from netsim.errors import InputError, suggest
from netsim.registry.entry_points import load_registered, registered
from netsim.registry.parts import from_argument, parts_of
from netsim.registry.user_code import load_object, names_code
from netsim.scenario import Scenario
from netsim.scenario.toml import read_scenario

ScenarioLike = Scenario | str | os.PathLike[str]


def load(scenario: ScenarioLike) -> Scenario:
    """A scenario from a built-in name, a `.toml` file, or `file.py:name` (a scenario or a function)."""
    if isinstance(scenario, Scenario):
        return scenario
    text = os.fspath(scenario)
    if text.lower() in registered("scenarios"):
        found = load_registered("scenarios", text)
    elif names_code(text):
        found = load_object(text)
    elif Path(text).suffix or os.path.exists(text):
        return read_scenario(Path(text))
    else:
        raise InputError(f"{text}: no such scenario or file. {suggest(text, registered('scenarios'))}")
    found = found() if callable(found) else found
    if not isinstance(found, Scenario):
        raise InputError(f"{text} must be a netsim.Scenario, or a function that returns one.")
    return found


def refuse_second_design(design_against: Any, keys: Iterable[str]) -> None:
    """The argument would silently replace what these changes set."""
    if design_against and any(key.strip().lower() == "covertness.design_against" for key in keys):
        raise InputError("design_against is given twice: as an option, and as covertness.design_against. Keep one.")


def with_parts(scenario: ScenarioLike, policy: Any = None, warden: Any = None, design_against: Any = None) -> Scenario:
    """The scenario with the parts that were given as arguments."""
    given = {"policy": policy, "wardens.strategy": warden}
    changes = {key: from_argument(part) for key, part in given.items() if part is not None}
    if design_against is not None:
        changes["covertness.design_against"] = list(parts_of(design_against))
    loaded = load(scenario)
    for key, current in (("policy", loaded.policy), ("wardens.strategy", loaded.strategy)):
        if names_code(given[key]) and given[key] == current.kind:
            del changes[key]  # Already loaded, perhaps with options.
    return loaded.with_changes(changes)
