"""How a slot's senders are chosen: the interface, and one routing a file."""
