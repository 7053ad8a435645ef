"""Learned relays: their actors, which run without torch, and all that trains and exports them.

`netsim.train`, `netsim.export`, `netsim.RelayEnv` and `netsim.RelayVectorEnv` lead here.
"""
