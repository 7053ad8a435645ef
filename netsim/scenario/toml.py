"""Scenarios as TOML, in and out."""

import json
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from netsim.errors import InputError
from netsim.files import read_text
from netsim.scenario.model import Scenario
from netsim.scenario.values import Section


def read_scenario(path: Path) -> Scenario:
    try:
        data = tomllib.loads(read_text(path))
        if not data:
            raise InputError("it sets no key. Start one with `netsim new`, or use the built-in `paper`.")
        named = any(key.lower() == "name" for key in data)
        return _beside(Scenario.from_dict(data if named else {"name": path.stem, **data}), path.absolute().parent)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path}: not valid TOML: {error}. Write key = value, with a point for decimals, "
            "quotes around words and # before a comment."
        ) from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _beside(scenario: Scenario, folder: Path) -> Scenario:
    """Paths in a file are relative to that file."""
    changes, policy = {}, scenario.policy
    if scenario.topology.file is not None:
        changes["topology.file"] = str(folder / scenario.topology.file)
    if policy.kind.lower() == "rlrs" and isinstance(policy.options.get("path"), str):
        changes["policy.path"] = str(folder / policy.options["path"])
    fadings = {"channel": scenario.channel.fading} | {
        f"channel.links.{at}": link.fading for at, link in enumerate(scenario.channel.links)
    }
    for table, fading in fadings.items():
        if fading is not None and isinstance(fading.options.get("file"), str):
            changes[f"{table}.fading.file"] = str(folder / fading.options["file"])
    return scenario.with_changes(changes)


def parse_value(text: str) -> Any:
    """A TOML value; a bare word is a string."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text.strip()


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """The changes that `--set section.key=value` options ask for."""
    changes = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting}: write section.key=value, such as covertness.epsilon=0.05.")
        changes[key] = parse_value(text)
    return changes


def parse_axes(axes: Iterable[str]) -> dict[str, list[Any]]:
    """The values that `--vary key=a,b,c` options ask for."""
    parsed = {}
    for axis in axes:
        key, _, text = axis.partition("=")
        if not text.strip() or key.strip() in parsed:
            raise InputError(f"--vary {axis}: write key=a,b,c once for each key, such as topology.relays=4,8,16.")
        values = parse_value(f"[{text}]")
        parsed[key.strip()] = values if isinstance(values, list) else [parse_value(word) for word in text.split(",")]
    return parsed


def format_value(value: Any) -> str:
    """One TOML value, on one line."""
    if isinstance(value, dict):
        pairs = (_format_pair(key, item) for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(format_value, value)) + "]"
    if isinstance(value, float):
        return repr(value)
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")


def _format_pair(key: str, value: Any) -> str:
    return f"{key if re.fullmatch('[A-Za-z0-9_-]+', key) else format_value(key)} = {format_value(value)}"


def to_toml(scenario: Scenario, template: bool = False) -> str:
    """Every key of a scenario.

    A template explains each key, and leaves those that follow another key commented out.
    """
    data = scenario.to_dict()
    tables = {name: value for name, value in scenario if isinstance(value, Section)}
    lines = [line for key in ("format_version", "name") for line in _key_lines(scenario, key, data, template)]
    for name, table in tables.items():
        lines += ["", *([f"# {type(table).__doc__}"] if template else []), f"[{name}]"]
        lines += [line for key, _ in table if key != "graph" for line in _key_lines(table, key, data[name], template)]
    parts = {"policy": scenario.policy.to_table(), "routing": scenario.routing and scenario.routing.to_table()}
    for name, entries in {"motion": data["motion"], "processes": data["processes"], **parts}.items():
        lines += ["", *([f"# {Scenario.model_fields[name].description}"] if template else [])]
        lines += [f"# [{name}]"] if entries is None else [f"[{name}]", *map(_format_pair, entries, entries.values())]
    if template and not data["flows"]:
        lines += ["", f"# {Scenario.model_fields['flows'].description}", "# [[flows]]"]
    for flow in data["flows"]:
        lines += ["", "[[flows]]", *map(_format_pair, flow, flow.values())]
    return "\n".join(lines) + "\n"


def _key_lines(table: Section, key: str, data: dict[str, Any], template: bool) -> list[str]:
    line = f"# {key}: not set" if data[key] is None else f"{key} = {format_value(data[key])}"
    if not template:
        return [line]
    if dict(table)[key] is None or data[key] is None:
        line = f"# {key} = {'...' if data[key] is None else format_value(data[key])}"
    return [f"{line:<44} # {table.known_keys()[key].description}"]
