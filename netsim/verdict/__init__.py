"""Whether a run is covert: the probe, the back-off and the verdict."""
