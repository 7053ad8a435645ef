"""Filters such as `outage and hop = 2 and margin_db < -3`. They are parsed here, never evaluated as code."""

import operator
import re
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
from pyarrow import compute

from netsim.errors import InputError, suggest
from netsim.trace.columns import KEYS, TABLES
from netsim.trace.names import as_written

Clause = dict[str, compute.Expression]  # For each table, what one of its rows must satisfy.
_OPERATORS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_CONDITION = re.compile(r"(not )?(?:(\w+)\.)?(\w+) ?(?:(<=|>=|!=|==|=|<|>) ?(.+))?", re.IGNORECASE)
_LONGEST = 2000


def parse_where(
    text: str, schemas: Mapping[str, pa.Schema], nodes: Mapping[str, str], first: str = "slots"
) -> list[Clause]:
    """A slot matches if any clause holds. `and` binds more tightly than `or`."""
    if len(text) > _LONGEST:
        raise InputError(f"--where: longer than the limit of {_LONGEST} characters.")
    tidy = re.sub(r"\bfalse[ -]alarm\b", "false_alarm", " ".join(text.split()), flags=re.IGNORECASE)
    order = sorted(schemas, key=lambda table: table != first)
    return [_clause(_split(either, "and"), schemas, nodes, order) for either in _split(tidy, "or")]


def _split(text: str, word: str) -> list[str]:
    return re.split(rf""" {word} (?=(?:[^'"]*['"][^'"]*['"])*[^'"]*$)""", text, flags=re.IGNORECASE)


def _clause(
    conditions: list[str], schemas: Mapping[str, pa.Schema], nodes: Mapping[str, str], order: list[str]
) -> Clause:
    parsed = []
    for condition in conditions:
        match = _CONDITION.fullmatch(condition)
        if not match:
            raise InputError(
                f"--where: cannot read {condition!r}. Write outage, detected, false alarm, or a comparison such as "
                "sinr_db < -10; join them with and, or."
            )
        negated, table, word, sign, value = match.groups()
        known = [name for schema in schemas.values() for name in schema.names if name not in KEYS] + list(KEYS)
        column = word if word in known else word.lower()
        homes = [home for home in order if column in schemas[home].names and (table or home).lower() == home]
        if not homes:
            if lacking := [name for name in TABLES if name not in schemas and column in TABLES[name][1] and not table]:
                raise InputError(f"--where: {column} is a column of the table {lacking[0]}, which this trace lacks.")
            names = [f"{home}.{name}" for home in order for name in schemas[home].names] if table else known
            asked = f"{table}.{word}" if table else word
            raise InputError(f"--where: this trace has no column {asked!r}. {suggest(asked, names)}")
        parsed.append((homes, column, sign, value, negated))
    clause: Clause = {}
    # A column that several tables have goes with the table of the other conditions, so they speak of one row.
    # `flow` comes last and goes with all of them, so they speak of one flow.
    for homes, column, sign, value, negated in sorted(parsed, key=lambda item: (item[1] == "flow", len(item[0]))):
        widest = max(homes, key=lambda home: sum(home in others for others, *_ in parsed))
        home = next((home for home in homes if home in clause), widest)
        for table in [each for each in homes if each in clause and column == "flow"] or [home]:
            test = _test(schemas[table].field(column), sign, value, nodes)
            test = ~test if negated else test
            clause[table] = clause[table] & test if table in clause else test
    return clause


def _test(field: pa.Field, sign: str | None, text: str | None, nodes: Mapping[str, str]) -> compute.Expression:
    column, is_switch = compute.field(field.name), pa.types.is_boolean(field.type)
    if sign is None or text is None:
        if not is_switch:
            raise InputError(f"--where: {field.name} is not true or false. Compare it, as in {field.name} = ...")
        return column
    value: Any = text.strip("'\"")
    if is_switch:
        if value.lower() not in ("true", "false"):
            raise InputError(f"--where: {field.name} is true or false, not {text!r}.")
        value = value.lower() == "true"
    elif pa.types.is_dictionary(field.type):
        if sign not in ("=", "==", "!="):
            raise InputError(f"--where: {field.name} holds names. Compare it with = or !=.")
        value = as_written(field.name, value, nodes)
        column = compute.utf8_lower(column.cast(pa.string()))
        value = value.lower().encode(errors="replace").decode()
    else:
        try:
            column, value = column.cast(pa.float64()), float(value)
        except ValueError:
            raise InputError(
                f"--where: {field.name} is a number, and {text!r} is not. Use a point for decimals."
            ) from None
    return _OPERATORS[sign](column, value)
