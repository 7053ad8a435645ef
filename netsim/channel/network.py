"""A scenario compiled once: numbered nodes and linear constants."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import numpy as np

from netsim.arrays import Array, checked
from netsim.errors import InputError, PartError, suggest
from netsim.physics.budget import choose_budget
from netsim.physics.energy_sum import Hearing
from netsim.physics.fading import Fading, Nakagami, Rayleigh, Rician, TransformableFading
from netsim.physics.groups import larger_groups, list_groups
from netsim.physics.impulses import Impulses
from netsim.physics.keyed import Draws
from netsim.physics.link import mean_gain
from netsim.physics.motion import Motion
from netsim.physics.radiometer import Radiometer
from netsim.physics.rates import RateModel
from netsim.physics.redraw import Redraw
from netsim.physics.units import from_db, noise_power_mw
from netsim.scenario import Scenario
from netsim.topology import nodes_of_kind

KINDS = ("relay", "jammer", "source", "destination", "warden")


@dataclass(frozen=True)
class ChannelParts:
    fading: Fading
    rate_model: RateModel
    motions: Mapping[int, Motion]  # By node number.


class Network:
    """What everyone knows before a run.

    Nodes are numbered in the order of `KINDS`. Relays and dedicated jammers together are the helpers, so a
    helper's number is its node number.
    """

    def __init__(
        self, scenario: Scenario, graph: nx.Graph, fading: Fading, rate_model: RateModel, motions: Mapping[str, Motion]
    ) -> None:
        self.scenario, self.graph = scenario, graph
        by_kind = {kind: nodes_of_kind(graph, kind) for kind in KINDS}
        self.names = [name for kind in KINDS for name in by_kind[kind]]
        self.kinds = [kind for kind in KINDS for _ in by_kind[kind]]
        self.keys = _random_keys(self.names)
        self.relays, self.wardens = len(by_kind["relay"]), len(by_kind["warden"])
        self.helpers = self.relays + len(by_kind["jammer"])
        self.source, self.destination, self.first_warden = range(self.helpers, self.helpers + 3)

        self.parts = ChannelParts(fading, rate_model, self._moving_nodes(motions))

        radio, channel = scenario.radio, scenario.channel
        self.relay_noise_mw, self.destination_noise_mw, self.warden_noise_mw = (
            noise_power_mw(radio.noise_psd_dbm_hz, radio.bandwidth_hz, scenario.noise_figure_db(kind))
            for kind in ("relay", "destination", "warden")
        )
        self.sender_cap_mw = float(from_db(scenario.sender_cap_dbm))
        self.jammer_cap_mw = float(from_db(scenario.jammer_cap_dbm))
        self.sinr_threshold = max(float(from_db(radio.sinr_threshold_db)), rate_model.least_sinr(radio.samples))
        impulses = Impulses(channel.impulse_share, float(from_db(channel.impulse_power_db)), radio.samples)
        self.radiometer = Radiometer(radio.samples, radio.waveform == "gaussian", impulses if impulses.share else None)

        self.colluding = scenario.colluding_among(self.wardens)
        self.groups = list_groups(self.wardens, self.colluding, self._coalitions())
        self.redraw = Redraw(scenario.jamming.redraw_range_db)
        hearing = Hearing(self.radiometer, _nearest_transformable(fading), self.redraw)
        self.budget = choose_budget(hearing, self.groups, scenario.covertness.epsilon, self.helpers - 1)
        # Otherwise the budget is only a start, which a probe corrects.
        self.has_exact_budget = hearing.fading is fading and not (
            impulses.share or scenario.wardens.noise_uncertainty_db
        )

        self.insiders = {key: self._marked_as(key) for key in ("drop", "lie", "silent")}

    def number_of(self, name: object, key: str, *kinds: str) -> int:
        """The node number for a name that the user gave under `key`. Letter case does not matter."""
        known = {node: number for number, node in enumerate(self.names) if self.kinds[number] in kinds}
        if str(name) in known:
            return known[str(name)]
        alike = [number for node, number in known.items() if node.lower() == str(name).lower()]
        if len(alike) != 1:
            what = "node" if kinds == KINDS else " or ".join(kinds)
            raise InputError(f"{key}: there is no {what} {name!r}. {suggest(str(name), known)}")
        return alike[0]

    def rate(self, weaker_sinr: Array) -> Array:
        """bit/s/Hz at the weaker hop's SINR; 0 in outage."""
        model = self.parts.rate_model
        rate = checked(model.rate(weaker_sinr, self.radiometer.samples), weaker_sinr.shape, model, "rate")
        if rate.min() < 0:
            raise PartError(f"{type(model).__name__}.rate returned {rate.min():.3g}; expected 0 or more.")
        return rate * (weaker_sinr >= self.sinr_threshold)

    @cached_property
    def random_layout(self) -> bool:
        """Whether mean gains differ between replications."""
        placed = any("position" not in rule for _, rule in self.graph.nodes(data=True))
        unknown = self.scenario.channel.shadowing_db or self.scenario.wardens.position_error_m
        return bool(placed or unknown or any(motion.random for motion in self.parts.motions.values()))

    @cached_property
    def moves(self) -> bool:
        """Whether any node's position depends on the slot."""
        return bool(self.parts.motions)

    def distance_law(self, distance_squared_m2: Array) -> Array:
        channel = self.scenario.channel
        return mean_gain(distance_squared_m2, channel.path_loss_exponent, float(from_db(-channel.reference_loss_db)))

    @cached_property
    def measured_excess(self) -> Array | None:
        """(nodes, nodes) each measured gain over the distance law's at the given positions; NaN for other links.

        A link keeps this ratio, as a wall's loss, when its ends move or are misplaced. None if no link is measured.
        """
        if not self.graph.number_of_edges():
            return None
        places = np.array([self.graph.nodes[name]["position"] for name in self.names])
        measured = from_db(-nx.to_numpy_array(self.graph, self.names, weight="path_loss_db", nonedge=np.nan))
        return np.asarray(measured / self.distance_law(np.square(places[:, None] - places).sum(axis=2)))

    @cached_property
    def larger_groups(self) -> Array:
        return larger_groups(self.groups, self.wardens)

    def _moving_nodes(self, motions: Mapping[str, Motion]) -> dict[int, Motion]:
        """A node's own entry goes before that of its kind."""
        plural = {f"{kind}s": kind for kind in KINDS}
        by_kind = {plural[key.lower()]: motion for key, motion in motions.items() if key.lower() in plural}
        moving = {node: by_kind[kind] for node, kind in enumerate(self.kinds) if kind in by_kind}
        return moving | {
            self.number_of(key, "motion", *KINDS): motion
            for key, motion in motions.items()
            if key.lower() not in plural
        }

    def _marked_as(self, key: str) -> Array:
        """(helpers,) which are listed under a key of `[insiders]`."""
        kinds = ("relay", "jammer") if key == "silent" else ("relay",)
        listed = [self.number_of(name, f"insiders.{key}", *kinds) for name in getattr(self.scenario.insiders, key)]
        return np.isin(np.arange(self.helpers), listed)

    def _coalitions(self) -> list[list[int]] | None:
        listed = self.scenario.wardens.coalitions
        if listed is None:
            return None
        return [
            [self.number_of(name, "wardens.coalitions", "warden") - self.first_warden for name in names]
            for names in listed
        ]


def _nearest_transformable(fading: Fading) -> TransformableFading:
    """For a user's fading, the Nakagami law of the same variance, or Rayleigh's if that is less."""
    if type(fading) in (Rayleigh, Rician, Nakagami):
        assert isinstance(fading, TransformableFading)
        return fading
    lanes = np.arange(200_000, dtype=np.uint32)
    gain, again = (
        checked(fading.sample(Draws(0, lanes, lanes).stream("fading")), lanes.shape, fading, "sample") for _ in range(2)
    )
    faults = {
        "gave other gains for the same draws. Use only its `random`": not np.array_equal(gain, again),
        "gave a negative gain. Return power gains": gain.min() < 0,
        f"gave a mean of {gain.mean():.3g}. Scale it to mean 1": not abs(gain.mean() - 1)
        <= 0.01 + 5 * gain.std() / len(gain) ** 0.5,
    }
    for fault in (words for words, found in faults.items() if found):
        raise PartError(f"{type(fading).__name__}.sample {fault}.")
    return Nakagami(1 / min(max(float(gain.var()), 1e-4), 1))


def _random_keys(names: list[str]) -> Array:
    """Keys that follow from names alone, so that adding a node changes no other's draws."""
    keys: dict[int, str] = {}
    for name in names:
        key = zlib.crc32(name.encode())
        while key in keys:
            key = (key + 1) % 2**32
        keys[key] = name
    return np.array(list(keys), np.uint32)
