"""The medium: it carries transmissions, and holds what has happened so far in the slot."""

from dataclasses import dataclass, field

import numpy as np

from netsim.arrays import Array
from netsim.channel.cover import Cover
from netsim.channel.layout import Nodes
from netsim.channel.links import Links, SensedLinks
from netsim.channel.logbook import LogEntry
from netsim.channel.network import Network
from netsim.channel.plan import Plan
from netsim.channel.whereabouts import Whereabouts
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
    noise_mw: Array | float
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
    trust: Array
    sensing: Sensing
    log: list[LogEntry]
    bids: Array
    asked_dbm: Array
    honest_bids: Array = field(init=False)
    active: Array = field(init=False)
    forwarder: Array = field(init=False)
    has_forwarder: Array = field(init=False)
    plan: Plan = field(init=False)
    cover: Cover = field(init=False)  # Under the plan: the budget rests on it.
    jamming: Plan = field(init=False)  # What is really sent.
    true_cover: Cover = field(init=False)  # Under that, as far as the network can know.
    drops: Array | None = field(init=False)
    watch: Watch = field(init=False)
    power_mw: Array = field(init=False)
    sent: list[Array] = field(default_factory=list)
    receptions: list[Reception] = field(default_factory=list)
    judgements: list[Judgement] = field(default_factory=list)


class Medium:
    def __init__(self, network: Network, lanes: Lanes, seed: int) -> None:
        self.network, self._lanes, self._seed = network, lanes, seed
        self.lanes = len(lanes.replication)
        self._whereabouts = Whereabouts(network, self._draws(0))
        self.switched_on = np.ones((network.helpers, 1), bool)
        self._available = np.ones((network.helpers, self.lanes), bool)
        self.trust: Array = np.broadcast_to(1.0, self._available.shape)
        self.slot: Slot

    def switch(self, helper: int, on: bool) -> None:
        self.switched_on[helper] = on
        self.set_trust(self.trust)

    def set_trust(self, trust: Array) -> None:
        """Takes effect from the next slot that opens."""
        self.trust, available = trust, self.switched_on & (trust >= self.network.scenario.trust.threshold)
        if not np.array_equal(available, self._available):
            self._available, self._whereabouts.known.memo = available, {}

    def open_slot(self, step: int) -> None:
        network, draws, csi = self.network, self._draws(step), self.network.scenario.csi
        self._whereabouts.advance(draws)
        known = self._whereabouts.known
        log: list[LogEntry] = []
        sensed = (SensedLinks if csi.delay_slots or csi.error_db else Links)(known, draws)
        sensing = Sensing(sensed, PublicView(known, draws, self._available, log))
        bids, asked_dbm = (np.empty((rows, self.lanes)) for rows in (network.relays, network.helpers))
        self.slot = Slot(
            Links(self._whereabouts.true, draws), self._available, self.trust, sensing, log, bids, asked_dbm
        )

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
        noise: Array | float = noise_mw
        if network.radiometer.impulses:
            noise = noise_mw * network.radiometer.impulses.noise_factor(slot.links.draws.stream(f"impulses/{hop}"))
        ratio = sinr(signal_mw, interference_mw, noise)
        slot.receptions.append(
            Reception(jam_mw, signal_mw, interference_mw, noise, ratio, ratio >= network.sinr_threshold)
        )

    def _draws(self, step: int) -> Draws:
        lanes = self._lanes
        return Draws(self._seed, lanes.replication, lanes.first_slot + np.uint32(step * lanes.stride))
