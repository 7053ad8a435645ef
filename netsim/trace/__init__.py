"""Traces: Parquet tables of every slot, and ways to look at one."""
