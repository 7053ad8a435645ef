"""Smaller probes, for tests that are not about the probe's own power."""

# Each plan is heard in full, which is enough where a policy's plans are all alike.
FEW_PLANS = {"pool.PLANS": 2048, "assessment.PLANS": 100, "fitting.PLANS": 64}
# For tests that need a design, but not a good one.
ROUGH = {
    "pool.PLANS": 512,
    "probe.TYPICAL_PLANS": 40,
    "assessment.PLANS": 30,
    "assessment.FIRST_DRAWS": 64,
    "assessment.MEASURING_DRAWS": 256,
    "fitting.PLANS": 30,
    "fitting.ROUGH_DRAWS": (16, 16),
    "fitting.FINE_DRAWS": (16, 16),
}


def shrink_probes(monkeypatch, sizes):
    for name, size in sizes.items():
        monkeypatch.setattr(f"netsim.verdict.{name}", size)
