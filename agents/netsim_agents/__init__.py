"""Learning: MADDPG relays and all else that needs torch.

`netsim.train`, `netsim.export` and `netsim.RelayEnv` lead here.
"""

from netsim import interrupts

with interrupts.held(unless_repeated=True):  # An interrupt within torch's import aborts the process.
    import torch  # noqa: F401
