"""What wardens may know. Powers and energies are in units of a warden's noise power."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from netsim.arrays import Array, frozen, in_order_sum, lanes_first
from netsim.caching import cached_property
from netsim.channel.air import Audible
from netsim.detection.groups import best_groups
from netsim.detection.likelihood import unknown_fading_llr
from netsim.errors import PartError
from netsim.network.lane_view import LaneView, LogEntry
from netsim.network.network import Network
from netsim.scenario import Scenario
from netsim.wardens.group import Group


class Outlook(LaneView):
    """What wardens know of a hop before they listen. Arrays are (lanes, wardens) unless they say otherwise."""

    def __init__(
        self, group: Group, hop: int, power_mw: Array, airs: Sequence[Audible], knows_fading: bool, log: list[LogEntry]
    ) -> None:
        super().__init__(group.links.draws, log, "hop", hop, hop)
        self._group = group
        self._power_mw = power_mw
        self._airs = airs
        self._knows_fading = knows_fading

    @property
    def hop(self) -> int:
        """From 1."""
        return self._number

    @cached_property
    def earlier_hops(self) -> tuple[Self, ...]:
        """The same for the same wardens, on each hop of the slot before this one."""
        shared = self._power_mw, self._airs, self._knows_fading, self._log
        return tuple(type(self)(self._group, hop, *shared) for hop in range(1, self.hop))

    @property
    def first_hop(self) -> Self | None:
        """The first of those. None on hop 1."""
        return self.earlier_hops[0] if self.hop > 1 else None

    @property
    def previous_hop(self) -> Self | None:
        """The last of those. None on hop 1."""
        return self.earlier_hops[-1] if self.hop > 1 else None

    @property
    def network(self) -> Network:
        """Names, counts and linear constants."""
        return self._group.cover.network

    @property
    def scenario(self) -> Scenario:
        """The scenario, with all its constants."""
        return self.network.scenario

    @property
    def samples(self) -> int:
        """Complex samples in a hop, N."""
        return self.network.radiometer.samples

    @property
    def positions_m(self) -> Array:
        """(lanes, nodes, 3) in the order of `network.names`."""
        return lanes_first(self._group.links.layout.positions)

    @property
    def warden(self) -> Array:
        """Which warden each column is, from 0. A column of -1 is empty: it hears 1, and no signal."""
        return self._shown(self._group.warden, -1)

    @property
    def engaged(self) -> Array:
        """Which of them form the group that binds the `egc` budget."""
        return lanes_first(self._group.engaged)

    @property
    def power_mw(self) -> Array:
        """(lanes,) the power that the sender would use; with several flows, the highest."""
        return frozen(self._power_mw[self.hop - 1])

    @property
    def mean_jamming(self) -> Array:
        """(lanes, wardens, jammers) mean power from each interferer and jammer; padded with zeros."""
        return self._by_jammer(self._group.mean_jamming(self.hop))

    @property
    def redraw_variance(self) -> Array:
        """(jammers,) for each of those, the variance of its redraw over its squared mean."""
        redraw = self.network.redraw
        return redraw.scaled(np.ones(len(self._group.mean_jamming(self.hop))), redraw.relative_variance, 0.0)

    @cached_property
    def jamming_change(self) -> Array:
        """(lanes, wardens, helpers) each helper's mean power less that in the hop before; empty if none changed."""
        change = self._group.jamming_change(self.hop) if self.hop > 1 else self._group.mean_jamming(1)[:0]
        return self._shown(change, 0).transpose(0, 2, 1)

    @cached_property
    def mean_signal(self) -> Array:
        """Mean power from the sender, if it sends; with several flows, if all do."""
        return self._shown(in_order_sum(self._signal_by_flow), 0)

    @property
    def mean_signal_by_flow(self) -> Array:
        """(lanes, wardens, flows) the same from each flow's sender."""
        return lanes_first(self._signal_by_flow).transpose(0, 2, 1)

    @cached_property
    def _signal_by_flow(self) -> Array:
        signal, present = self._group.mean_signal(self.hop, self._power_mw), self._group.present
        return signal if present is None else signal * present

    @property
    def mean_energy_h0(self) -> Array:
        """Mean energy when the sender is silent."""
        return self._shown(self._group.silent_mean(self.hop), 1)

    @property
    def variance_h0(self) -> Array:
        """Variance of the energy when the sender is silent."""
        return self._shown(self._group.silent_variance(self.hop), 1 / self.samples)

    @cached_property
    def faded_jamming(self) -> Array:
        """(lanes, wardens, jammers) power after fading, averaged over any redraw. Needs `knows_fading`."""
        self._require_fading()
        return self._by_jammer(self._group.faded_jamming(self.hop))

    @cached_property
    def faded_signal(self) -> Array:
        """`mean_signal` after fading. Needs `knows_fading`."""
        self._require_fading()
        return self._shown(in_order_sum(self._group.faded_signal(self.hop, self._power_mw)), 0)

    def energy_correlation(self, sending: bool = False) -> Array:
        """(lanes, wardens, wardens) of the energies, given the fading and the powers. Needs `knows_fading`.

        Wardens hear the same Gaussian symbols, so theirs are correlated; those of constant envelopes are not.
        """
        self._require_fading()
        unit = np.eye(len(self._group.warden))
        if self._group.symbols is None:
            return np.broadcast_to(unit, (self.lanes, *unit.shape))
        amplitudes = self._group.amplitudes(self.hop, self._power_mw if sending else None)
        amplitudes /= np.sqrt(1 + np.square(np.abs(amplitudes)).sum(axis=0))
        if self._group.present is not None:
            amplitudes *= self._group.present
        shared = np.zeros((*unit.shape, self.lanes), complex)
        for row in amplitudes:
            shared += row[:, None] * row.conj()
        return lanes_first(np.where(unit[..., None], 1.0, (shared.real**2 + shared.imag**2) * (1 - 1e-12)))

    def best_sum_threshold(self, members: Array) -> Array:
        """(lanes,) the best threshold on the summed energy of the columns where `members` is true."""
        chosen = np.ascontiguousarray(members.T, bool)
        return frozen(self._group.best_threshold(self.hop, self._power_mw, self._signal_by_flow, chosen))

    def best_group(self, merit: Array) -> Array:
        """In `choose_group`: the group that may collude and has the largest sum of (lanes, wardens) merit."""
        groups = self.network.groups
        by_warden = np.ascontiguousarray(np.transpose(merit), float)
        if by_warden.shape != (self.network.wardens, self.lanes):
            raise PartError(
                f"best_group needs a merit of shape {self.lanes, self.network.wardens}: one for every warden."
            )
        return groups.T.take(best_groups(groups, by_warden), axis=1).T

    def _by_jammer(self, at_top_power: Array) -> Array:
        return self._shown(self.network.energy_model.at_mean(at_top_power), 0).transpose(0, 2, 1)

    def _require_fading(self) -> None:
        if not self._knows_fading:
            raise PartError("Wardens do not know the fading. Set knows_fading = True on a strategy that does.")

    def _shown(self, values: Array, when_absent: float) -> Array:
        present = self._group.present
        return lanes_first(values if present is None else np.where(present, values, when_absent))


class Samples(int):
    """The number N, which when called gives the samples themselves."""

    draw: Callable[[], Array]

    def __call__(self) -> Array:
        return self.draw()


class Heard(Outlook):
    """The outlook of the wardens that listen, and their measurements."""

    @cached_property
    def energy(self) -> Array:
        """The mean energy of each warden's N samples."""
        return self._shown(self._airs[self.hop - 1].energy(self._group.radiometers(self.hop)), 1)

    @cached_property
    def covariance(self) -> Array:
        """(lanes, wardens, wardens) the mean of x x* over the samples, with `energy` on its diagonal. Gaussian only."""
        covariance = self._airs[self.hop - 1].covariance(self._group.radiometers(self.hop))
        present = self._group.present
        if present is not None:
            covariance = np.where(present.T[:, None] & present.T[..., None], covariance, np.eye(len(present)))
        return frozen(covariance)

    @property
    def samples(self) -> Samples:
        """N. Called, as `heard.samples()`: the (lanes, wardens, N) complex samples, with that covariance; 0 if empty."""
        count = Samples(self.network.radiometer.samples)
        count.draw = lambda: self._samples
        return count

    @cached_property
    def _samples(self) -> Array:
        samples = self._airs[self.hop - 1].samples(self._group.radiometers(self.hop))
        present = self._group.present
        return frozen(samples if present is None else samples * present.T[..., None])

    def log_likelihood_ratio(self) -> Array:
        """Each warden's exact evidence for "sent", knowing only the fading's statistics."""
        model, jamming = self.network.energy_model, self._group.mean_jamming(self.hop)
        columns = zip(jamming.swapaxes(0, 1), self._signal_by_flow.swapaxes(0, 1), self.energy.T, strict=True)
        return self._shown(np.stack([unknown_fading_llr(model, *column) for column in columns]), 0)
