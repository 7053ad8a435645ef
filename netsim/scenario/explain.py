"""Turns pydantic's findings into messages that name the key and the mend."""

import re
import reprlib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from netsim.errors import InputError, suggest
from netsim.scenario.sections import Flow
from netsim.scenario.values import Section

Stored = TypeVar("Stored", bound=BaseModel)
_ALIKE = 0.75
_UNION_BRANCH = re.compile(r"float|constrained-\w+|[\w-]+\[.*")


def keys_of(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    """Every dotted key of a model, tables included."""
    for name, field in model.model_fields.items():
        yield prefix + (field.alias or name)
        if isinstance(field.default, Section):
            yield from keys_of(type(field.default), f"{prefix}{name}.")


def explain(error: ValidationError, model: type[BaseModel], prefix: str = "") -> str:
    known = list(keys_of(model, prefix))
    return "\n".join(_line(finding, known, prefix) for finding in error.errors()[:10])


def parse_stored(text: str | bytes, where: Path, model: type[Stored]) -> Stored:
    """JSON that netsim wrote, in a versioned format."""
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        cause = explain(error, model).splitlines()[0][:200]
        raise InputError(f"{where} is damaged, or from a later netsim ({cause}) Restore it, or upgrade.") from None


def _nearest_key(key: str, known: list[str]) -> str:
    """Only last parts are compared, since all keys of a table would look alike by its name."""
    table, _, word = key.rpartition(".")
    elsewhere = [name for name in known if name.rpartition(".")[2] == word]
    if elsewhere:
        return f"Did you mean {' or '.join(elsewhere)}?"
    beside = [name.rpartition(".")[2] for name in known if name.rpartition(".")[0] == table]
    with_unit = [name for name in beside if name.startswith(f"{word}_")]
    if near := dict.fromkeys([*get_close_matches(word, beside, n=1, cutoff=_ALIKE), *with_unit]):
        return f"Did you mean {' or '.join(f'{table}.{name}'.lstrip('.') for name in near)}?"
    return f"Choose from: {', '.join(beside)}." if beside else suggest(word, ())


def _line(finding: ErrorDetails, known: list[str], prefix: str) -> str:
    steps = [step for step in finding["loc"] if not _UNION_BRANCH.fullmatch(str(step))]
    if steps[:1] == ["flows"] and len(steps) > 1 and isinstance(steps[1], int):
        steps[1] += 1
        known = list(keys_of(Flow, f"flows.{steps[1]}."))
    key = prefix + ".".join(map(str, steps))
    if finding["type"] == "extra_forbidden":
        return f"{key}: unknown key. {_nearest_key(key, known)}"
    if finding["type"] == "missing":
        return f"{key}: missing. Give it a value."
    mend = finding["msg"].removeprefix("Value error, ").replace("Input should be", "it must be")
    if finding["type"] == "model_type":
        mend = f"it must be a table of keys, [{key}]"
    elif finding["type"] == "tuple_type" and key in ("flows", "channel.links"):
        mend = f"it must be a list of tables, each under [[{key}]]"
    elif finding["type"] == "too_long":
        return f"{key}: the limit is {finding['ctx']['max_length']:,} entries."
    if isinstance(finding["input"], dict):
        return f"{key}: {mend}." if key else f"{mend}."
    return f"{key} = {reprlib.repr(finding['input'])}: {mend}."
