"""Well-known results of covert communication, each as a scenario. Copy one to start your own."""

from netsim import Scenario


def square_root_law() -> Scenario:
    """A direct link with no fading and one warden: the covert power falls as the root of the samples."""
    return Scenario.from_dict(
        {
            "name": "square-root-law",
            "radio": {"waveform": "gaussian", "samples": 100, "sinr_threshold_db": -60},
            "channel": {"fading": "none"},
            "topology": {"destination": [20, 0], "relays": 0, "wardens": [[0, 100]]},
            "policy": "fixed",
        }
    )


def finite_blocklength() -> Scenario:
    """That link under a bound on relative entropy, which holds against any test."""
    return square_root_law().with_changes({"name": "finite-blocklength", "covertness.measure": "kl"})


def noise_uncertainty() -> Scenario:
    """A warden unsure of its noise by 3 dB: the covert power stays, however long it listens."""
    return square_root_law().with_changes(
        {"name": "noise-uncertainty", "wardens.noise_uncertainty_db": 3, "radio.samples": 1_000_000}
    )


def uninformed_jammer() -> Scenario:
    """A jammer of random power, which knows nothing of the message, hides a share epsilon of that power."""
    return square_root_law().with_changes(
        {
            "name": "uninformed-jammer",
            "radio.samples": 1000,
            "topology.jammers": [[0, 110]],
            "jamming.redraw": "uniform",
            "policy.jammers": {"J1": -10},
        }
    )


def full_duplex() -> Scenario:
    """The destination jams at a random power while it receives, against a warden that knows the fading."""
    return square_root_law().with_changes(
        {
            "name": "full-duplex",
            "channel.fading": "rayleigh",
            "radio.samples": 1_000_000,
            "jamming": {"full_duplex": True, "redraw": "uniform"},
            "policy.jammers": {"D": 0},
            "wardens.strategy": "informed",
        }
    )


def covert_routing() -> Scenario:
    """Short hops that bend away from the warden carry more than the direct link."""
    return finite_blocklength().with_changes(
        {
            "name": "covert-routing",
            "topology.destination": [100, 0],
            "topology.relays": [[15, -12], [30, 5], [35, -22], [55, -25], [60, 8], [72, -20], [88, -10]],
            "topology.wardens": [[50, 60]],
            "routing": {"kind": "shortest-path", "hops": 4},
        }
    )


def poisson_field() -> Scenario:
    """In a Poisson field of interferers, their power hides as much as it hinders."""
    return square_root_law().with_changes(
        {
            "name": "poisson-field",
            "channel.fading": "rayleigh",
            "radio.samples": 1000,
            "source.max_power_dbm": 80,
            "topology.interferers": {"density_per_km2": 100},
            "topology.interferer_area": [[-300, 300], [-250, 350]],
            "interference.power_dbm": 20,
        }
    )
