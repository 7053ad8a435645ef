"""The same network on other channels, with short packets, late CSI and hidden wardens."""

import netsim

VARIANTS = {
    "as in the paper": {},
    "Rician, 10 dB": {"channel.fading": {"kind": "rician", "k_factor_db": 10}},
    "Nakagami, m = 2": {"channel.fading": {"kind": "nakagami", "m": 2}},
    "shadowing, 6 dB": {"channel.shadowing_db": 6},
    "impulsive noise": {"channel.impulse_share": 0.01},
    "short packets": {"radio.rate_model": "finite-blocklength"},
    "late CSI": {"channel.correlation": 0.9, "csi.delay_slots": 1},
    "wardens known to 20 m": {"wardens.position_error_m": 20},
}
for name, changes in VARIANTS.items():
    result = netsim.run(netsim.load("paper").with_changes(changes), replications=500, slots=20)
    print(f"{name:22} {result.covert_rate.mean:.3f} bit/s/Hz, detection error {result.detection_error.hop1:.3f}")
