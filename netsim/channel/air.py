"""Transmissions, and the two things that follow from what is on the air: a receiver's SINR and a warden's energy."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple, Protocol

import numpy as np

from netsim.arrays import Array, in_order_sum
from netsim.channel.links import Links
from netsim.channel.measuring import Radiometers
from netsim.channel.nodes import Node
from netsim.channel.symbols import SharedSymbols, samples_with, why_no_samples
from netsim.errors import PartError
from netsim.numerics.kernel import kernel
from netsim.scenario import limits

ANY_TIME = (0.0, 1.0)  # For a hop that is worked out away from the engine's clock.


class Kind(Enum):
    SIGNAL = "data"  # What must be hidden. Only this depends on the message.
    COVER = "jamming"  # Announced in the plan, so the budget counts on it.
    OTHER = "other"  # From a user's process. It is heard, and earns nothing.


class Transmission(NamedTuple):
    """Plain data over lanes, with a row for each node that takes part. A row of no power is not on the air.

    A signal has a row for each flow.
    """

    kind: Kind
    node: Node  # One node; or (rows, lanes), or (lanes,) for one row.
    power_mw: Array  # (rows, lanes)
    start_s: float  # Times are those of the engine's clock.
    end_s: float
    sent: Array | None = None  # For a signal, where it goes out. Elsewhere only its pilot does.

    @property
    def sent_mw(self) -> Array:
        return self.power_mw if self.sent is None else self.power_mw * self.sent


class Reception(NamedTuple):
    """A signal at its receiver, as its pilot shows it: the same whether or not it is sent. Arrays are (flows, lanes)."""

    signal_mw: Array
    crosstalk_mw: Array | float  # From the other flows, as if all of them sent.
    interference_mw: Array  # From all else.
    noise_mw: Array | float
    sinr: Array


def sinr(signal: Array, interference: Array, noise: Array | float) -> Array:
    """Linear, from powers in any one unit."""
    return np.asarray(signal / (noise + interference))


def _own_and_others(arriving: Array) -> tuple[Array, Array]:
    """From (senders, receivers, lanes)."""
    own = np.arange(len(arriving))
    signal, arriving[own, own] = arriving[own, own], 0
    return signal, in_order_sum(arriving)


class Audible(Protocol):
    """A hop as wardens can measure it: what is on the air, or a recording."""

    def energy(self, radiometers: Radiometers) -> Array: ...
    def covariance(self, radiometers: Radiometers) -> Array: ...
    def samples(self, radiometers: Radiometers) -> Array: ...


class Air(NamedTuple):
    """All that is on the air during one hop."""

    hop: int  # From 1.
    start_s: float
    end_s: float
    transmissions: Sequence[Transmission]

    def reception(self, signal: Transmission, receiver: Node, links: Links, noise_mw: Array | float) -> Reception:
        """SINR = P g / (noise + sum over the other transmissions of share * P_j g_j), linear.

        g is the faded gain to the receiver, and a share is the part of the hop that a transmission fills.
        """
        arriving = signal.power_mw[:, None] * links.gains(signal.node, receiver)
        signal_mw, crosstalk_mw = (arriving[0], 0.0) if len(arriving) == 1 else _own_and_others(arriving)
        others = [each for each in self.transmissions if each is not signal]
        interference_mw = self._received(others, lambda node: links.gains(node, receiver))
        if interference_mw is None:
            interference_mw = np.zeros_like(signal_mw)
        return Reception(
            signal_mw,
            crosstalk_mw,
            interference_mw,
            noise_mw,
            sinr(signal_mw, interference_mw, noise_mw + crosstalk_mw),
        )

    def energy(self, radiometers: Radiometers) -> Array:
        """(listeners, lanes) what each radiometer reads at the power p = sum of share * P g, over its noise."""
        if radiometers.symbols:
            return radiometers.energy_of_symbols(self._amplitudes(radiometers.symbols))
        power = self._received(self.transmissions, radiometers.gain)
        return radiometers.reading.energy(np.zeros(radiometers.warden.shape) if power is None else power)

    def covariance(self, radiometers: Radiometers) -> Array:
        """(lanes, listeners, listeners) of the samples, over the noise. Its diagonal is the energy."""
        if reason := why_no_samples(radiometers.links.channel.scenario):
            raise PartError(f"heard.covariance and heard.samples() {reason}.")
        if radiometers.symbols is None:  # Each warden listens alone.
            return self.energy(radiometers).T[..., None].astype(complex)
        return radiometers.symbols.covariance(self.hop, self._amplitudes(radiometers.symbols), radiometers.warden)

    def samples(self, radiometers: Radiometers) -> Array:
        """(lanes, listeners, N) with that covariance."""
        count, draws = radiometers.links.channel.radiometer.samples, radiometers.links.draws
        if count * len(radiometers.warden) > limits.SAMPLES_READ:
            raise PartError(
                f"heard.samples() gives at most {limits.SAMPLES_READ:,} samples a hop, over all wardens that listen. "
                "Use heard.covariance, which holds all that they tell."
            )
        return samples_with(
            self.covariance(radiometers),
            count,
            lambda rows, lanes: draws.in_lanes(lanes).stream(f"samples/{self.hop}", rows),
        )

    def _amplitudes(self, symbols: SharedSymbols) -> Array:
        parts = (
            np.sqrt(each.sent_mw * self._share(each))[:, None] * symbols.amplitude(each.node)
            for each in self.transmissions
        )
        return np.concatenate(list(parts), axis=1)

    def of_kind(self, kind: Kind) -> list[Transmission]:
        return [each for each in self.transmissions if each.kind is kind]

    def without_signals(self) -> "Air":
        return self._replace(transmissions=[each for each in self.transmissions if each.kind is not Kind.SIGNAL])

    def _received(self, transmissions: Sequence[Transmission], gain: Callable[[Node], Array]) -> Array | None:
        """(receivers, lanes) the sum of share * P g, from (rows, receivers, lanes) gains; None if nothing is on the air."""
        total = None
        for each in transmissions:
            if len(each.power_mw):
                gains = gain(each.node)
                total = np.zeros(gains.shape[1:]) if total is None else total
                _add_received(total, each.sent_mw, gains, self._share(each))
        return total

    def _share(self, transmission: Transmission) -> float:
        """Of the hop. Signals and cover fill it."""
        if transmission.kind is not Kind.OTHER:
            return 1.0
        overlap_s = min(transmission.end_s, self.end_s) - max(transmission.start_s, self.start_s)
        return overlap_s / (self.end_s - self.start_s)


@kernel
def _add_received(total: Array, power_mw: Array, gain: Array, share: float) -> None:
    assert power_mw.shape == (len(gain), total.shape[1]) and gain.shape[1:] == total.shape
    for row in range(len(gain)):
        for receiver in range(len(total)):
            sums, power, own = total[receiver], power_mw[row], gain[row, receiver]
            for lane in range(len(sums)):
                sums[lane] += share * power[lane] * own[lane]
