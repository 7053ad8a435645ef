"""An interferer that nobody announced starts beside the best relays. Online relays learn to go round it."""

import netsim


class LateInterferer(netsim.Process):
    def __init__(self, start_s):
        self.start_s = start_s

    def run(self, node):
        yield node.wait(self.start_s)
        yield node.transmit(power_dbm=-15, duration_s=1e6)


RELAYS = [[45, 12], [55, 15], [50, -35], [20, 60], [80, 65], [0, -70], [100, -65], [50, 95]]
QUIET = netsim.load("paper").with_changes({"topology.relays": RELAYS, "topology.interferers": [[50, 20]]})


def rates(policy, slots=100):
    """Before the interferer starts, and after."""
    scenario = QUIET.with_changes({"processes.I1": LateInterferer(start_s=slots * 2 * QUIET.radio.hop_duration_s)})
    simulation = netsim.Simulation(scenario, policy=policy, replications=200, seed=1)
    offered = [simulation.step().offered_rate.mean() for _ in range(2 * slots)]
    assert simulation.result().covert
    return sum(offered[:slots]) / slots, sum(offered[slots:]) / slots


if __name__ == "__main__":
    for online in (False, True):
        print(
            "online = {}: {:.3f} bit/s/Hz before, {:.3f} after".format(
                online, *rates({"kind": "rlrs", "online": online})
            )
        )
