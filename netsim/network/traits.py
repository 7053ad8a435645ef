"""A few numbers that say how exposed a plan is. A back-off is a function of them."""

from typing import NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.detection.fitted_kernels import jamming_moments
from netsim.network.cover import Cover
from netsim.network.plan import once_each
from netsim.network.route import counted_hops
from netsim.numerics.units import to_db

_SPAN_DB = 10.0  # A hop that is quieter than another by more makes no further difference.


class Traits(NamedTuple):
    base_mw: Array  # (hops, lanes) the powers that a back-off starts from.
    safe_db: Array  # (lanes,) the back-off at which no test on one slot's energies can break the promise.
    features_db: Array  # (features, lanes)


def traits_of(cover: Cover, used: Array, base_mw: Array) -> Traits:
    """Most features are deflections, sqrt(sum over hops and wardens of signal^2 / variance), in dB.

    They differ in what the wardens would know or cancel, and so in the variance that is left to hide the signal.
    """
    model, counted = cover.network.energy_model, counted_hops(used)
    signal = cover.sender_gain * (base_mw * counted)[:, None]
    by_flow = cover.sender_gains * (base_mw * counted)[:, None, None]
    safe_db = -to_db(cover.network.relative_entropy.scale_for_energies(by_flow, 1))
    redrawn, faded = model.redraw.relative_variance, model.fading.cumulants[0]
    unknown = (1 + faded) * (1 + redrawn) - 1

    def variances(jamming: Array) -> Array:
        loudest, rest, rest_squared, _ = jamming_moments(model.at_mean(jamming))
        squared, variance = rest_squared + loudest**2, model.radiometer.variance
        knowing_fading = variance(loudest + rest, np.zeros(1))
        knowing_nothing = variance(loudest + rest, unknown * squared)
        in_a_fade_of_the_loudest = np.sqrt(knowing_nothing * variance(rest, unknown * rest_squared))
        without_the_loudest = variance(rest, redrawn * rest_squared)
        return np.stack(
            [
                knowing_fading + redrawn * squared,
                knowing_fading,
                without_the_loudest,
                in_a_fade_of_the_loudest,
                knowing_nothing,
            ]
        )

    hiding = np.stack(once_each(variances, cover.jamming))  # (hops, variances, wardens, lanes)
    terms = np.square(signal)[:, None] / hiding
    by_hop, by_warden = terms.sum(axis=2), terms[:, 0].sum(axis=0)
    total = by_hop.sum(axis=0) + 1e-300
    shares = [
        by_hop[0, 0] / total[0],
        by_hop[:, 0].max(axis=0) / total[0],
        by_hop[:, -1].max(axis=0) / total[-1],
        by_warden.max(axis=0) / total[0],
        np.square(np.sqrt(by_warden).sum(axis=0)) / total[0],
        np.square((base_mw / cover.limits.power_mw * counted).max(axis=0)),
    ]
    features_db = np.concatenate([safe_db[None], to_db(total) / 2, np.maximum(to_db(np.stack(shares)) / 2, -_SPAN_DB)])
    return Traits(base_mw, safe_db, features_db.clip(-200, 200))
