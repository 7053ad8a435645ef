"""A scenario compiled once: numbered nodes and linear constants."""

import zlib
from functools import cached_property

import networkx as nx
import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError, suggest
from netsim.physics.budget import choose_budget
from netsim.physics.energy_sum import Hearing
from netsim.physics.fading import Fading, Rayleigh, TransformableFading
from netsim.physics.groups import larger_groups, list_groups
from netsim.physics.link import shannon_rate
from netsim.physics.radiometer import Radiometer
from netsim.physics.redraw import Redraw
from netsim.physics.units import from_db, noise_power_mw
from netsim.scenario import Scenario
from netsim.topology import nodes_of_kind

KINDS = ("relay", "jammer", "source", "destination", "warden")


class Network:
    """What everyone knows before a run.

    Nodes are numbered in the order of `KINDS`. Relays and dedicated jammers together are the helpers, so a
    helper's number is its node number.
    """

    def __init__(self, scenario: Scenario, graph: nx.Graph, fading: Fading) -> None:
        self.scenario, self.graph, self.fading = scenario, graph, fading
        by_kind = {kind: nodes_of_kind(graph, kind) for kind in KINDS}
        self.names = [name for kind in KINDS for name in by_kind[kind]]
        self.kinds = [kind for kind in KINDS for _ in by_kind[kind]]
        self.keys = _random_keys(self.names)
        self.relays, self.wardens = len(by_kind["relay"]), len(by_kind["warden"])
        self.helpers = self.relays + len(by_kind["jammer"])
        self.source, self.destination, self.first_warden = range(self.helpers, self.helpers + 3)

        radio = scenario.radio
        self.relay_noise_mw, self.destination_noise_mw, self.warden_noise_mw = (
            noise_power_mw(radio.noise_psd_dbm_hz, radio.bandwidth_hz, scenario.noise_figure_db(kind))
            for kind in ("relay", "destination", "warden")
        )
        self.sender_cap_mw = float(from_db(scenario.sender_cap_dbm))
        self.jammer_cap_mw = float(from_db(scenario.jammer_cap_dbm))
        self.sinr_threshold = float(from_db(radio.sinr_threshold_db))
        self.radiometer = Radiometer(radio.samples, radio.waveform == "gaussian")

        self.colluding = scenario.colluding_among(self.wardens)
        self.groups = list_groups(self.wardens, self.colluding, self._coalitions())
        self.redraw = Redraw(scenario.jamming.redraw_range_db)
        hearing = Hearing(
            self.radiometer, fading if isinstance(fading, TransformableFading) else Rayleigh(), self.redraw
        )
        self.budget = choose_budget(hearing, self.groups, scenario.covertness.epsilon)

    def number_of(self, name: object, key: str, *kinds: str) -> int:
        """The node number for a name that the user gave under `key`. Letter case does not matter."""
        known = {node: number for number, node in enumerate(self.names) if self.kinds[number] in kinds}
        if str(name) in known:
            return known[str(name)]
        alike = [number for node, number in known.items() if node.lower() == str(name).lower()]
        if len(alike) != 1:
            raise InputError(f"{key}: there is no {' or '.join(kinds)} {name!r}. {suggest(str(name), known)}")
        return alike[0]

    def rate(self, weaker_sinr: Array) -> Array:
        """bit/s/Hz at the weaker hop's SINR; 0 in outage."""
        return shannon_rate(weaker_sinr, self.sinr_threshold)

    @cached_property
    def random_layout(self) -> bool:
        """Whether mean gains differ between replications."""
        return any("position" not in rule for _, rule in self.graph.nodes(data=True))

    @cached_property
    def moves(self) -> bool:
        """Whether any node's position depends on the slot."""
        return any("motion" in rule for _, rule in self.graph.nodes(data=True))

    @cached_property
    def measured_gains(self) -> Array | None:
        """(nodes, nodes) mean gains from the edges' `path_loss_db`, NaN elsewhere; None if no edge has one."""
        if not self.graph.number_of_edges():
            return None
        return from_db(-nx.to_numpy_array(self.graph, self.names, weight="path_loss_db", nonedge=np.nan))

    @cached_property
    def larger_groups(self) -> Array:
        return larger_groups(self.groups, self.wardens)

    def _coalitions(self) -> list[list[int]] | None:
        listed = self.scenario.wardens.coalitions
        if listed is None:
            return None
        return [
            [self.number_of(name, "wardens.coalitions", "warden") - self.first_warden for name in names]
            for names in listed
        ]


def _random_keys(names: list[str]) -> Array:
    """Keys that follow from names alone, so that adding a node changes no other's draws."""
    keys: dict[int, str] = {}
    for name in names:
        key = zlib.crc32(name.encode())
        while key in keys:
            key = (key + 1) % 2**32
        keys[key] = name
    return np.array(list(keys), np.uint32)
