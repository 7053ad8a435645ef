"""Learning: MADDPG relays and all else that needs torch.

`agents.training.train`, `agents.export.export` and `agents.environment.RelayEnv` are the ways in.
"""
