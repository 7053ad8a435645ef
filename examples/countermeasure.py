"""What jammers that redraw their power in each hop buy against the two strongest wardens."""

import netsim

scenario = netsim.load("paper").with_changes(
    {
        "topology.relays": [[50, 0], [-15, 95], [115, 90], [110, -95], [-10, -90]],
        "policy": {"kind": "fixed", "forwarder": "R1", "jammers": {"R2": 0, "R3": 0, "R4": 0, "R5": 0}},
    }
)
print("Waveform | Redraw (dB) | Warden | Probed error at the egc budget | Back-off (dB) | Covert rate left")
for waveform in ("constant-envelope", "gaussian"):
    for range_db in (0, 10):
        variant = scenario.with_changes({"radio.waveform": waveform, "jamming.redraw_range_db": range_db})
        for result in netsim.audit(variant, ["hop-difference", "informed"]):
            error = min(hop.detection_error for hop in result.design.probe)
            after = result.backed_off
            print(
                waveform,
                range_db,
                result.warden,
                f"{error:.2f}",
                after.backoff_db,
                f"{after.covert_rate.mean:.2f}",
                sep=" | ",
            )
