"""Each function is registered under `netsim.scenarios`; its first line is what `netsim list` shows."""

from netsim import Scenario


def paper() -> Scenario:
    """Eight random relays between S and D, and four wardens that collude in pairs."""
    return Scenario(name="paper")
