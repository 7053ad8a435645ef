"""The medium: it carries transmissions, and holds what has happened so far in the slot."""

from dataclasses import dataclass, field

import numpy as np

from netsim.arrays import Array
from netsim.channel.cover import Cover
from netsim.channel.layout import Layout, Nodes
from netsim.channel.links import Links
from netsim.channel.logbook import LogEntry
from netsim.channel.network import Network
from netsim.channel.placement import place_nodes
from netsim.channel.plan import Plan
from netsim.engine.lanes import Lanes
from netsim.physics.keyed import Draws
from netsim.physics.link import received_mw, sinr
from netsim.policies.views import PublicView, Sensing
from netsim.wardens.heard import Heard
from netsim.wardens.watch import Watch


@dataclass(frozen=True)
class Reception:
    """A hop at its receiver. The signal is what arrives if the sender transmits."""

    jam_mw: Array  # (rows, lanes) what each listed jammer sent in this hop.
    signal_mw: Array
    interference_mw: Array
    sinr: Array
    decodable: Array


@dataclass(frozen=True)
class Judgement:
    """A hop at the wardens."""

    heard: Heard
    score: Array
    threshold: Array
    alarm: Array


@dataclass
class Slot:
    """Filled in phase by phase. The lane is each array's last axis; lists have one entry a hop."""

    links: Links
    available: Array
    sensing: Sensing
    log: list[LogEntry]
    bids: Array
    asked_dbm: Array
    active: Array = field(init=False)
    forwarder: Array = field(init=False)
    has_forwarder: Array = field(init=False)
    plan: Plan = field(init=False)
    cover: Cover = field(init=False)  # Under the plan: the budget rests on it.
    jamming: Plan = field(init=False)  # What is really sent.
    true_cover: Cover = field(init=False)
    watch: Watch = field(init=False)
    power_mw: Array = field(init=False)
    sent: list[Array] = field(default_factory=list)
    receptions: list[Reception] = field(default_factory=list)
    judgements: list[Judgement] = field(default_factory=list)


class Medium:
    def __init__(self, network: Network, lanes: Lanes, seed: int) -> None:
        self.network, self._lanes, self._seed = network, lanes, seed
        self.layout = Layout(network, place_nodes(network, self._draws(0)))
        self.available = np.ones((network.helpers, self.layout.lanes), bool)
        self.slot: Slot

    def set_available(self, available: Array) -> None:
        """Say who takes part, (helpers, lanes), from the next slot that opens."""
        if not np.array_equal(available, self.available):
            self.available = available
            self.layout = Layout(self.network, self.layout.positions)

    def open_slot(self, step: int) -> None:
        network, draws = self.network, self._draws(step)
        links = Links(self.layout, draws)
        log: list[LogEntry] = []
        sensing = Sensing(links, PublicView(self.layout, draws, self.available, log))
        bids, asked_dbm = (np.empty((rows, self.layout.lanes)) for rows in (network.relays, network.helpers))
        self.slot = Slot(links, self.available, sensing, log, bids, asked_dbm)

    def transmit(self, sending: Array) -> None:
        """Put this hop's signal on the air, in the lanes where its sender has something to send."""
        self.slot.sent.append(sending)

    def receive(self, hop: int, receiver: Nodes, noise_mw: float) -> None:
        slot, network = self.slot, self.network
        gain = slot.links.gain(slot.forwarder, network.source if hop == 1 else network.destination)
        signal_mw = slot.power_mw[hop - 1] * gain * slot.has_forwarder
        jammer = slot.jamming.jammer
        jam_mw = slot.links.redrawn(hop, jammer, slot.jamming.jam_mw)
        interference_mw = received_mw(jam_mw, slot.links.gain(jammer, receiver))
        ratio = sinr(signal_mw, interference_mw, noise_mw)
        slot.receptions.append(
            Reception(jam_mw, signal_mw, interference_mw, ratio, ratio >= network.sinr_threshold)
        )

    def _draws(self, step: int) -> Draws:
        lanes = self._lanes
        return Draws(self._seed, lanes.replication, lanes.first_slot + np.uint32(step * lanes.stride))
