"""Learning: MADDPG relays and all else that needs torch.

`netsim.train`, `netsim.export` and `netsim.RelayEnv` lead here.
"""
