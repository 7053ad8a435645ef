"""The link from S to D runs through a reflecting surface, whose elements are tuned to add up in phase at D."""

import numpy as np

import netsim

SURFACE_M = np.array([3.0, 1.0, 0.0])


class InPhase(netsim.Fading):
    """Each element's path fades on both of its legs."""

    def __init__(self, elements):
        self.elements = elements

    def sample(self, random):
        legs = ([random.named(f"{leg}/{n}").exponential() for n in range(self.elements)] for leg in ("in", "out"))
        return np.sqrt(np.prod(list(legs), axis=0)).sum(axis=0) ** 2 / self.mean_gain()

    def mean_gain(self):
        return self.elements + self.elements * (self.elements - 1) * (np.pi / 4) ** 2


def through_the_surface(a_m, b_m):
    """The losses of the two legs multiply."""
    return sum(30 + 20 * np.log10(np.linalg.norm(end_m - SURFACE_M, axis=1).clip(1)) for end_m in (a_m, b_m))


direct = netsim.load("paper").with_changes({"topology.relays": 0, "policy": "fixed"})
print(f"no surface   {netsim.run(direct, replications=200).covert_rate.mean:.3f} bit/s/Hz")
for elements in (16, 64):
    fading = InPhase(elements)
    link = {
        "between": ["S", "D"],
        "path_loss": through_the_surface,
        "fading": fading,
        "gain_db": 10 * np.log10(fading.mean_gain()),
    }
    result = netsim.run(direct.with_changes({"channel.links": [link]}), replications=200)
    print(f"{elements:3} elements {result.covert_rate.mean:.3f} bit/s/Hz, {result.verdict}")
