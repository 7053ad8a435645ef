"""MADDPG, and the loop around it."""
