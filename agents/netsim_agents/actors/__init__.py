"""What a trained relay runs: its features, networks and actions."""
