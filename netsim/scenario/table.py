"""A scenario as tables, for a notebook."""

from typing import Any

from netsim.scenario.model import Scenario
from netsim.scenario.toml import format_value
from netsim.terminal import as_html, make_table, plain_text


def scenario_html(scenario: Scenario) -> str:
    """The keys that differ from `paper`, and all of them folded away."""
    values, usual = _flat(scenario), _flat(Scenario())
    changed = [(key, value) for key, value in values.items() if usual.get(key) != value]
    heading = plain_text(f"{scenario.name}: {'differs from paper in' if changed else 'the values of paper'}", "bold")
    every = as_html(make_table(["key", "value"], values.items(), words=2))
    shown = as_html(heading, *([make_table(["key", "value"], changed, words=2)] if changed else []))
    return f"{shown}<details><summary>All keys</summary>{every}</details>"


def _flat(scenario: Scenario) -> dict[str, str]:
    flat: dict[str, Any] = {}
    for name, value in scenario.to_dict().items():
        flat |= {f"{name}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
    return {
        key: format_value(value)
        for key, value in flat.items()
        if value is not None and key not in ("name", "format_version")
    }
