"""What the columns of words can hold, so that a filter on one which is mistyped is refused."""

from collections.abc import Iterable, Mapping

from netsim.errors import InputError, suggest
from netsim.trace.columns import WORDS

_SENDERS = ("source", "relay")
_HELPERS = ("relay", "jammer", "source", "destination")
# The kinds of node in each column of names.
_KINDS = {
    "forwarder": ("relay",),
    "sender": _SENDERS,
    "receiver": ("relay", "destination", "warden"),
    "relay": _HELPERS,
    "transmitter": (*_HELPERS, "interferer", "warden"),
    "node": (*_HELPERS, "interferer", "warden"),
    "warden": ("warden",),
    "route": (*_SENDERS, "destination"),
    "bound_by": ("warden",),
}


def as_written(column: str, typed: str, kind_of: Mapping[str, str]) -> str:
    """A value as the trace would write it, apart from its case. `kind_of` has each node's kind."""
    names = [name for name, kind in kind_of.items() if kind in _KINDS.get(column, ())]
    if not typed or (column not in WORDS and column not in _KINDS):
        return typed
    if column in WORDS:
        return _one_of(WORDS[column], typed, column)
    mark = {"route": ">", "bound_by": "+"}.get(column)
    if mark is None:
        return _one_of(names, typed, column)
    if any(mark in name for name in names):  # Then the value cannot be taken apart.
        return typed
    parts = [_one_of(names, part.strip(), column) for part in typed.split(mark)]
    if column == "bound_by":
        return "+".join(sorted(set(parts), key=names.index))
    if (kind_of[parts[0]], kind_of[parts[-1]]) != ("source", "destination"):
        raise InputError(f"--where: write a whole route, as in S > R3 > D. For one relay, write sender = {parts[-1]}.")
    return " > ".join(parts)


def _one_of(known: Iterable[str], typed: str, column: str) -> str:
    by_lower_case = {word.lower(): word for word in known if word}
    if typed.lower() not in by_lower_case:
        raise InputError(f"--where: {column} never holds {typed!r}. {suggest(typed, by_lower_case.values())}")
    return by_lower_case[typed.lower()]
