"""Judges a warden strategy on seeds that no run uses, and fits its thresholds."""
