"""Gives each node of a file its kind, from the scenario's names or the file's roles."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from netsim.errors import InputError, suggest
from netsim.scenario import limits
from netsim.scenario.sections import Flow, Topology
from netsim.topology.labels import is_blank, words_of
from netsim.topology.nodes import NodeTable

_KEYS = {
    "source": "source",
    "destination": "destination",
    "warden": "wardens",
    "jammer": "jammers",
    "interferer": "interferers",
    "relay": "relays",
}
_COUNTS = {
    "source": (1, 1),
    "destination": (1, 1),
    "warden": (0, limits.WARDENS),
    "jammer": (0, limits.RELAYS),
    "interferer": (0, limits.INTERFERERS),
    "relay": (0, limits.RELAYS),
}
_NOT_RELAYS = frozenset({"warden", "wardens", "willie", "eavesdropper", "adversary", "jammer", "jammers"})


def holds_roles(values: Iterable[Any]) -> bool:
    given = {_word(value) for value in values if not is_blank(value)}
    return bool(given) and given <= _KEYS.keys()


def roles_in(table: NodeTable) -> dict[str, str]:
    """Each node's role in the file, under whatever label; a blank one is a relay."""
    labels = [label for label in table.unused if label.lower() == "role"]
    labels = labels or [label for label in table.unused if holds_roles(table.values(label))][:1]
    table.use(*labels)
    for label in table.unused:
        values = {_word(value) for value in table.values(label)}
        flags = set(words_of(label)) - {"is"} <= _NOT_RELAYS and values & {"1", "true", "yes", "y", "x"}
        if flags or (values & _NOT_RELAYS and not labels):
            raise InputError(
                f"{label!r} seems to give roles. Put them under the label role, as {', '.join(_KEYS)}; "
                "or list it in topology.ignore."
            )
    roles = {}
    for name, row in table.rows.items():
        roles[name] = next((_word(row[label]) for label in labels if not is_blank(row.get(label))), "relay")
        if roles[name] not in _KEYS:
            raise InputError(f"{table.where(name)} has the role {roles[name]!r}. {suggest(roles[name], _KEYS)}")
    return roles


def ends_of(roles: dict[str, str], flows: Sequence[Flow]) -> list[tuple[str, str]]:
    """The names of each flow's source and destination, as the file spells them."""
    ends: list[tuple[str, str]] = []
    for number, flow in enumerate(flows, start=1):
        source, destination = (
            _node(roles, getattr(flow, end), f"flows.{number}.{end}") for end in ("source", "destination")
        )
        if any(source == other for other, _ in ends):
            raise InputError(
                f"flows.{number}.source: {source!r} already sends another flow. Give each flow its own source."
            )
        ends.append((source, destination))
    return ends


def _node(roles: dict[str, str], asked: str, key: str) -> str:
    alike = [asked] if asked in roles else [name for name in roles if name.lower() == asked.lower()]
    if len(alike) != 1:
        raise InputError(f"{key} names {asked!r}, which is not in it. {suggest(asked, roles)}")
    return alike[0]


def kinds_of(roles: dict[str, str], topology: Topology, ends: Sequence[tuple[str, str]]) -> dict[str, str]:
    """The nodes that take part. Names in the scenario go before roles in the file."""
    kinds: dict[str, str] = {}
    named = {kind: topology.names(key) for kind, key in _KEYS.items()}
    of_flows = {
        kind: tuple(dict.fromkeys(names))
        for kind, names in zip(("source", "destination"), zip(*ends, strict=True), strict=False)
    }
    named |= of_flows
    for kind, names in named.items():
        key = "flows" if kind in of_flows else f"topology.{_KEYS[kind]}"
        for asked in names or ():
            if (name := _node(roles, asked, key)) in kinds:
                raise InputError(f"{key} names {asked!r}, which is already a {kinds[name]}. Give it one role.")
            if kind in of_flows and roles[name] == "warden":
                raise InputError(f"flows names {asked!r} as a {kind}, but the file makes it a warden.")
            kinds[name] = kind
    for name, role in roles.items():
        # A warden or interferer that the scenario leaves off its list is out of the network; it does not turn helper.
        kind = role if named[role] is None or role in ("warden", "interferer") else "relay"
        if name not in kinds and named[kind] is None:
            kinds[name] = kind
    counts = Counter(kinds.values())
    for kind, (fewest, most) in _COUNTS.items():
        # A network with no warden is always covert, so that must be asked for with wardens = [].
        if kind not in of_flows and not max(fewest, kind == "warden" and named[kind] is None) <= counts[kind] <= most:
            wanted = "one" if most == 1 else f"from 1 to {most:,}"
            raise InputError(
                f"it has {counts[kind]:,} nodes with the role {kind}. Name {wanted} in topology.{_KEYS[kind]}"
                f"{', or pair them in [[flows]]' * (most == 1 and counts[kind] > 1)}."
            )
    return kinds


def _word(value: Any) -> str:
    return str(value).strip().lower()
