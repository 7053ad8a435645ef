"""The steady interferers."""

from netsim.engine.medium import Medium
from netsim.processes.base import Events


def interferers(medium: Medium) -> Events:
    """Send through the next hop, as the plan has announced."""
    hop = yield from medium.hop_start
    for transmission in medium.agreement.latest.plan.steady_cover(hop.span_s):
        medium.transmit(transmission)
