"""Several runs with a purpose: compare, audit, sweep."""
