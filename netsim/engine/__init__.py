"""The one SimPy engine. Every event carries arrays with one entry for each of many lanes."""
