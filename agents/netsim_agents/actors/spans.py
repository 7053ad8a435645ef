"""Any slot, reduced to what an actor decides on.

A *span* is the time for which a helper picks one power: the whole slot on the paper's route of two hops, and else each hop.
Actors that were trained `by_hop` always take each hop.
Flows in the same hop are pooled into one link. So every span has two links, which are the same one if it is a single hop.
"""

from typing import NamedTuple

import numpy as np

from netsim.arrays import Array, in_order_sum
from netsim.caching import cached_property
from netsim.network.network import Network
from netsim.numerics.kernel import kernel
from netsim.numerics.picking import pick
from netsim.policies.views import HopView, JamView, Sensing, every_hop


def single(values: Array) -> Array:
    """Single precision, in a range whose products and ratios neither overflow nor vanish."""
    return _single(np.ascontiguousarray(values).ravel()).reshape(values.shape)


@kernel
def _single(values: Array) -> Array:
    out = np.empty(len(values), np.float32)
    for i in range(len(values)):
        out[i] = min(max(values[i], 1e-9), 1e9)
    return out


def spans_of(network: Network, by_hop: bool = False) -> list[tuple[int, int]]:
    """The two hops of each, from 0."""
    if network.elects_one_relay and not (by_hop or network.scenario.jamming.by_source):
        return [(0, 1)]
    return [(hop, hop) for hop in range(network.hops)]


class Link(NamedTuple):
    """One hop, pooled over its flows. Gains are over the noise where they arrive, and lanes are the last axis."""

    hops: list[HopView]  # Each flow's, with a column for every helper.
    to_wardens: Array  # (wardens, lanes) from the senders.
    signal: Array  # (lanes,) from the senders to their receivers.
    weights: Array  # (flows, lanes) how much each flow counts; they add up to 1.
    noise_mw: Array  # (flows, lanes) at each receiver.

    def pooled(self, name: str, hops: list[HopView] | None = None) -> Array:
        """A gain of `HopView` over the noise. The mean is of fourth roots, since a flow can only be lost once."""
        each = [getattr(hop, name).T / noise_mw for hop, noise_mw in zip(hops or self.hops, self.noise_mw, strict=True)]
        if len(each) == 1:
            return np.asarray(each[0])
        roots = np.stack([weight * np.sqrt(np.sqrt(own)) for weight, own in zip(self.weights, each, strict=True)])
        return np.square(np.square(in_order_sum(roots)))


class SlotLinks:
    """Every hop of a slot.

    Args:
        extra_mw: (nodes, lanes) interference to reckon with at each node, beyond its noise and the steady interferers.
    """

    def __init__(self, view: JamView, extra_mw: Array | None, sensing: Sensing | None = None) -> None:
        self._view, self._network, self._extra_mw = view, view.public.network, extra_mw
        self._every = every_hop(sensing or view._sensing, view._routes, slice(None))

    @cached_property
    def by_hop(self) -> list[Link]:
        network = self._network
        to_wardens = self._stacked([hop.mean_gain_sender_to_wardens.T for hop in self._every]) / network.warden_noise_mw
        noise_mw = self._stacked([self._noise_mw(hop) for hop in self._every])
        signal = self._stacked([hop.gain for hop in self._every]) / noise_mw
        weights = np.ones(noise_mw.shape)
        if len(signal) > 1:
            used = self._stacked([hop.used for hop in self._every])
            counts = used | ~used.any(axis=0)
            power = counts / to_wardens.max(axis=2)  # About each flow's share of the budget.
            # A flow is worth protecting by what its weakest hop can carry.
            weights = counts * np.where(counts, power * signal, np.inf).min(axis=1, keepdims=True).clip(1e-200, 1e200)
            weights, power = weights / in_order_sum(weights), power / power.max(axis=0)
            to_wardens, signal = to_wardens * power[:, :, None], signal * power * weights
        return [
            Link(
                [*self._every[hop :: network.hops]],
                in_order_sum(to_wardens[:, hop]),
                in_order_sum(signal[:, hop]),
                weights[:, hop],
                noise_mw[:, hop],
            )
            for hop in range(network.hops)
        ]

    def _noise_mw(self, hop: HopView) -> Array:
        noise_mw = hop.noise_mw + hop.interference_mw if self._network.steady_mw else hop.noise_mw
        return noise_mw if self._extra_mw is None else noise_mw + pick(self._extra_mw, np.array(hop.receiver))

    def _stacked(self, values: list[Array]) -> Array:
        """(flows, hops, ...)"""
        return np.array(values).reshape(-1, self._network.hops, *values[0].shape)
