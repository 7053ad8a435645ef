"""When messages arrive at the source, and how long they are."""
