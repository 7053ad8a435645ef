"""Sizes of runs."""

REPLICATIONS = 2000
SLOTS = 50
LONGEST_PROBED_RUN = 1000  # Slots, where a probe must run them in order.
