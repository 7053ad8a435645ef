"""How wardens decide that something was sent: the strategy interface, and one strategy a file."""
