"""What training buys where the shipped actors were not trained: a Rician channel, other wardens, late CSI."""

import tempfile

import timing

import netsim
from netsim.results.tables import with_interval
from netsim_agents.training.train import train

PAPER = netsim.load("paper")


def trained_rate(scenario, warden=None, **training):
    """On a seed that training does not use. With no `updates`, the shipped actors'."""
    with tempfile.TemporaryDirectory() as folder:
        policy = train(scenario, folder, warden=warden, **training).folder if training else "rlrs"
        result = netsim.run(scenario, policy=policy, warden=warden, replications=20_000, slots=10, seed=1)
    assert result.covert
    return f"{with_interval(result.covert_rate)}" + (f" (back-off {result.backoff_db} dB)" if warden else "")


if __name__ == "__main__":
    timing.header("Scenario", "Actors", "Covert rate")
    rician = PAPER.with_changes({"channel.fading": {"kind": "rician", "k_factor_db": 10}})
    timing.row("Rician, 10 dB", "shipped", trained_rate(rician))
    for updates in (1500, 2500):
        timing.row("", f"from scratch, {updates:,} updates", trained_rate(rician, updates=updates))
        timing.row(
            "", f"fine-tuned, {updates // 5} updates", trained_rate(rician, updates=updates // 5, start_from="rlrs")
        )
    for warden in ("hop-difference", "learned"):
        timing.row(f"Against `{warden}`", "shipped", trained_rate(PAPER, warden))
        timing.row("", "fine-tuned, 2,000 updates", trained_rate(PAPER, warden, updates=2000, start_from="rlrs"))
    late = PAPER.with_changes({"channel.correlation": 0.9, "csi.delay_slots": 1, "csi.error_db": 2})
    timing.row("Late, noisy CSI", "shipped", trained_rate(late))
    for discount in (0.5, 0):
        timing.row(
            "", f"from scratch, 2,500 updates, discount {discount}", trained_rate(late, updates=2500, discount=discount)
        )
