"""Users' own processes: the interface, and two to start from."""
