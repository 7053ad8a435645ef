"""MADDPG, the loop around it, and all else that needs torch."""

from netsim import interrupts

with interrupts.held(unless_repeated=True):  # An interrupt within torch's import aborts the process.
    import torch  # noqa: F401
