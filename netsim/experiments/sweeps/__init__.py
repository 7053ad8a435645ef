"""Sweeps: a grid of runs on common random numbers, saved point by point."""
