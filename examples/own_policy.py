"""Write a policy. From the command line: netsim run paper --policy examples/own_policy.py:StrongestLink"""

import numpy as np

import netsim


class StrongestLink(netsim.Actor):
    """The best link forwards. A relay jams if a warden hears it better than either receiver does."""

    remembers = False

    def bid(self, view):
        return np.minimum(view.gain_from_source, view.gain_to_destination)

    def jam(self, view):
        harm = np.maximum(view.gain_to_forwarder, view.gain_to_destination)
        view.log(harm_db=10 * np.log10(harm))
        return np.where(harm < view.mean_gain_to_wardens.max(axis=1), -5.0, -np.inf)


if __name__ == "__main__":
    netsim.testing.check_policy(StrongestLink())
    for result in netsim.compare("paper", ["max-min", StrongestLink()], replications=500):
        print(f"{result.policy}: {result.covert_rate.mean:.3f} bit/s/Hz, {result.verdict}")
