"""Scenarios as TOML, in and out."""

import json
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from netsim.errors import InputError
from netsim.scenario import limits
from netsim.scenario.model import Scenario
from netsim.scenario.values import Section


def read_scenario(path: Path) -> Scenario:
    try:
        if path.stat().st_size > limits.FILE_BYTES:
            raise InputError(f"larger than the limit of {limits.FILE_BYTES // 2**20} MiB.")
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        named = any(key.lower() == "name" for key in data)
        return Scenario.from_dict(data if named else {"name": path.stem, **data})
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Check the path, or start one with `netsim new`."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path}: not valid TOML: {error}. Write key = value, with a point for decimals, "
            "quotes around words and # before a comment."
        ) from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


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


def format_value(value: Any) -> str:
    """One TOML value, on one line."""
    if isinstance(value, dict):
        pairs = (f"{format_value(key)} = {format_value(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(format_value, value)) + "]"
    if isinstance(value, float):
        return repr(value)
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")


def to_toml(scenario: Scenario, template: bool = False) -> str:
    """Every key of a scenario.

    A template explains each key, and leaves those that follow another key commented out.
    """
    data = scenario.to_dict()
    tables = {name: value for name, value in scenario if isinstance(value, Section)}
    lines = [line for key in ("format_version", "name") for line in _key_lines(scenario, key, data, template)]
    for name, table in tables.items():
        lines += ["", *([f"# {type(table).__doc__}"] if template else []), f"[{name}]"]
        lines += [line for key, _ in table for line in _key_lines(table, key, data[name], template)]
    lines += ["", *([f"# {Scenario.model_fields['policy'].description}"] if template else []), "[policy]"]
    lines += [f"{key} = {format_value(value)}" for key, value in scenario.policy.to_table().items()]
    return "\n".join(lines) + "\n"


def _key_lines(table: Section, key: str, data: dict[str, Any], template: bool) -> list[str]:
    line = f"# {key}: not set" if data[key] is None else f"{key} = {format_value(data[key])}"
    if not template:
        return [line]
    if getattr(table, key) is None:
        line = f"# {key} = {'...' if data[key] is None else format_value(data[key])}"
    return [f"{line:<44} # {type(table).model_fields[key].description}"]
