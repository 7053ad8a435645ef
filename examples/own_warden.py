"""Write a warden strategy. From the command line: netsim run paper --warden examples/own_warden.py:Quietest"""

import netsim


class Quietest(netsim.WardenStrategy):
    """A sender raises every reading, so trust the warden that is least above its silent mean."""

    remembers = False

    def score(self, heard):
        return (heard.energy / heard.mean_energy_h0).min(axis=1)


if __name__ == "__main__":
    netsim.testing.check_warden(Quietest())
    result = netsim.run("paper", policy="greedy", warden=Quietest(), replications=500)
    print(f"{result.verdict}: {result.reason}")
    print(f"back-off {result.backoff_db} dB, covert rate {result.covert_rate.mean:.3f} bit/s/Hz")
