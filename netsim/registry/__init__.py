"""Turns names into scenarios and parts, through entry points."""
