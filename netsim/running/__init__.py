"""Runs: `run`, `Simulation`, and the calibration that comes before them."""
