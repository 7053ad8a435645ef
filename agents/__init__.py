"""Learning: MADDPG relays and all else that needs torch."""
