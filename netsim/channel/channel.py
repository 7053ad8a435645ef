"""The laws and linear constants of the air between a scenario's nodes."""

from collections.abc import Mapping, Sequence

import networkx as nx
import numpy as np

from netsim.arrays import Array
from netsim.caching import cached_property
from netsim.channel.impulses import Impulses
from netsim.channel.laws import ByLink, LinkLaws
from netsim.channel.motion import Motion
from netsim.channel.nodes import Node, Nodes
from netsim.channel.path_loss import Ends, LogDistance
from netsim.channel.radiometer import Radiometer
from netsim.channel.redraw import Redraw
from netsim.errors import InputError
from netsim.numerics.picking import as_rows
from netsim.numerics.units import from_db
from netsim.scenario import Scenario


class Channel(Nodes):
    def __init__(
        self, scenario: Scenario, graph: nx.Graph, laws: Sequence[LinkLaws], motions: Mapping[str, Motion]
    ) -> None:
        super().__init__(scenario, graph)
        radio, channel, jamming = scenario.radio, scenario.channel, scenario.jamming
        self.motions = self.by_node(motions, "motion")
        self.path_loss = ByLink(self, [(each.between, each.path_loss) for each in laws])
        self.gain_db = ByLink(self, [(each.between, each.gain_db) for each in laws])
        self.fading = ByLink(self, [(each.between, each.fading) for each in laws])
        heard = (
            np.r_[: self.helpers, self.sources, self.interferers][:, None],
            np.arange(self.first_warden, len(self.names)),
        )
        self.wardens_fading = self.fading.among(*heard) or self.fading.laws[:1]
        for law in self.path_loss.among(*heard) if scenario.wardens.position_error_m else ():
            if not law.is_radial:
                raise InputError(
                    f"wardens.position_error_m: under {type(law).__name__}, a warden's worst place is unknown. If the "
                    "loss depends on the distance alone, make it a netsim.PathLoss with is_radial = True."
                )
        usual = type(channel)()
        changed = any(
            getattr(channel, key) != getattr(usual, key) for key in ("path_loss_exponent", "reference_loss_db")
        )
        if changed and not any(isinstance(law, LogDistance) for law in self.path_loss.laws):
            raise InputError(
                "channel.path_loss_exponent and reference_loss_db are for log-distance, which no link has. Remove them."
            )
        if channel.correlation and any(law.spans_slots for law in self.fading.laws):
            raise InputError("channel.correlation: recorded gains have their own course in time. Leave it at 0.")
        self.relay_noise_mw, self.destination_noise_mw, self.warden_noise_mw = map(
            scenario.noise_mw, ("relay", "destination", "warden")
        )
        impulses = Impulses(channel.impulse_share, float(from_db(channel.impulse_power_db)), radio.samples)
        self.radiometer = Radiometer(
            radio.samples, scenario.waveform == "gaussian", impulses if impulses.share else None
        )
        self.steady_mw = (
            0.0 if scenario.interference.power_dbm is None else float(from_db(scenario.interference.power_dbm))
        )
        self.redraw = Redraw(
            jamming.redraw_range_db, jamming.redraw == "uniform", len(self.interferers) if self.steady_mw else 0
        )
        # None where no node can send while it receives, which spares every link the test.
        may_hear_itself = jamming.full_duplex or scenario.processes
        self.self_gain = float(from_db(radio.self_interference_db)) if may_hear_itself else None

    def noise_mw(self, receiver: Node) -> Array | float:
        """Of a relay or the destination."""
        if self.relay_noise_mw == self.destination_noise_mw:
            return self.relay_noise_mw
        is_destination = (min(self.destinations) <= receiver) & (receiver <= max(self.destinations))
        return np.where(is_destination, self.destination_noise_mw, self.relay_noise_mw)

    @cached_property
    def measured_excess(self) -> Array | None:
        """(nodes, nodes) each measured gain over the path loss's at the given positions; NaN for other links.

        A link keeps this ratio, as a wall's loss, when its ends move or are misplaced. None if no link is measured.
        """
        losses_db = nx.get_edge_attributes(self.graph, "path_loss_db")
        if not losses_db:
            return None
        number = {name: node for node, name in enumerate(self.names)}
        a, b = np.array([(number[first], number[second]) for first, second in losses_db]).T
        places = np.array([self.graph.nodes[name]["position"] for name in self.names])
        excess = np.full((len(places), len(places)), np.nan)
        measured = from_db(-np.array(list(losses_db.values())))
        ends = Ends(places[..., None].astype(float), *as_rows(a[:, None], b[:, None], 1)[:2])
        excess[a, b] = excess[b, a] = measured / self.path_loss.each(a, b, lambda law: law.gain(ends)[:, 0])
        return excess

    @cached_property
    def random_layout(self) -> bool:
        """Whether mean gains differ between replications."""
        placed = any("position" not in rule for _, rule in self.graph.nodes(data=True))
        unknown = self.scenario.channel.shadowing_db or self.scenario.wardens.position_error_m
        return bool(placed or unknown or any(motion.random for motion in self.motions.values()))

    @property
    def moves(self) -> bool:
        """Whether any node's position depends on the slot."""
        return bool(self.motions)
