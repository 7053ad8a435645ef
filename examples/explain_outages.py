"""Trace a run, and find out why its outages happened."""

import tempfile

import netsim

with tempfile.TemporaryDirectory() as folder:
    netsim.run("paper", policy="greedy", replications=50, slots=20, trace=folder)
    trace = netsim.read_trace(folder)
    failed = trace.table("hops", where="outage").query("sent and not decoded")
    print(failed.groupby("hop").margin_db.describe().round(1))
    worst = failed.loc[failed.margin_db.idxmin()]
    print(trace.slot(worst.replication, worst.slot))
