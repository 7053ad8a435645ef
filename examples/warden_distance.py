"""Sweep over something that is no scenario key: how far away the wardens stand."""

import netsim


def wardens_at(distance_m):
    corners = [[50 + x * distance_m, y * distance_m] for x, y in [(-0.6, 0.8), (0.6, 0.8), (0.6, -0.8), (-0.6, -0.8)]]
    return netsim.load("paper").with_changes({"topology.wardens": corners})


if __name__ == "__main__":
    table = netsim.sweep(wardens_at, {"distance_m": [100, 150, 250, 400]}, policies=["rrs", "rlrs"], replications=300)
    print(table.pivot(index="distance_m", columns="policy", values="covert_rate").round(3))
