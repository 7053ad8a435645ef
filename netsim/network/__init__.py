"""What the network's own nodes know and settle: its constants, a slot's route and plan, and the cover that a plan gives."""
