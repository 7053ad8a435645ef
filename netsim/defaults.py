"""The size of a run unless the user gives another."""

REPLICATIONS = 2000
SLOTS = 50
