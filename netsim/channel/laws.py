"""Which path loss, gain and fading each link has."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from netsim.arrays import Array
from netsim.channel.fading import Fading
from netsim.channel.nodes import Node, Nodes
from netsim.channel.path_loss import PathLoss
from netsim.errors import InputError

Law = TypeVar("Law")


class LinkLaws(NamedTuple):
    """What `[channel]` gives every link, or an entry of `[[channel.links]]` gives some. None leaves a law as it is."""

    between: tuple[str, ...]
    path_loss: PathLoss | None
    gain_db: float | None
    fading: Fading | None


class ByLink(Generic[Law]):
    """One kind of law for every link. A later entry goes before an earlier one, and the first holds for all links."""

    def __init__(self, nodes: Nodes, entries: Sequence[tuple[tuple[str, ...], Law | None]]) -> None:
        self.laws: list[Law] = []
        self._which: Array | None = None
        for between, law in entries:
            if law is None:
                continue
            if law not in self.laws:
                self.laws.append(law)
            if between:
                if self._which is None:
                    self._which = np.zeros((len(nodes.names),) * 2, np.uint16)
                a, b = (list(nodes.by_node({end: None}, "channel.links.between")) for end in between)
                if a == b and len(a) == 1 and between[0].lower() == nodes.names[a[0]].lower():
                    raise InputError(f"channel.links.between: both ends are {between[0]}. Name two nodes.")
                self._which[np.ix_(a, b)] = self._which[np.ix_(b, a)] = self.laws.index(law)

    def among(self, a: Node, b: Node) -> list[Law]:
        """Those that the links between these nodes have; the two broadcast against each other."""
        return self.laws[:1] if self._which is None else [self.laws[at] for at in np.unique(self._which[a, b])]

    def each(self, a: Node, b: Node, value: Callable[[Law], Array]) -> Array:
        """For each link, what `value` gives under its own law."""
        if self._which is None:
            return value(self.laws[0])
        which = self._which[a, b]
        first, *others = np.flatnonzero(np.bincount(np.ravel(which))) if which.size else [0]
        found = value(self.laws[first])
        for number in others:
            found = np.where(which == number, value(self.laws[number]), found)
        return found
