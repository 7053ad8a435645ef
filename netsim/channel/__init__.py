"""The network as lane arrays: nodes, positions, gains, and what a plan does to them."""
