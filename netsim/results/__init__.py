"""Metrics, intervals, verdicts and tables."""
