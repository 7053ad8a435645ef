"""What has been settled before a run. The engine never calibrates."""

from pydantic import BaseModel, ConfigDict

from netsim.network.cover import Backoff
from netsim.wardens.strata import Thresholds


class Probed(BaseModel):
    """The detection error that a probe found on one hop, for the plans that are easiest to detect."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    detection_error: float
    ci95: tuple[float, float]


class Design(BaseModel):
    """Plain data, made once and given to every worker.

    Attributes:
        designed_against: the strategy that the back-off was found for.
        backoff_db: taken off every hop's budget.
        offset_db: added to the calculated budget, on a channel that has no exact one.
        quiet_offset_db: there, what noise alone hides beyond the calculated budget with no jamming.
        probe, probe_before: each hop's probe of the strategy faced, with the back-off and without.
        probed_in_order: that strategy keeps state, so it was probed by whole runs, of at most 1,000 slots.
        thresholds, fitted: for that strategy, each hop's fitted thresholds and what its `fit` returned.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    designed_against: str = "egc"
    backoff_db: float = 0.0
    offset_db: float = 0.0
    quiet_offset_db: float = 0.0
    probe: tuple[Probed, ...] | None = None
    probe_before: tuple[Probed, ...] | None = None
    probed_in_order: bool = False
    thresholds: tuple[Thresholds | None, ...] = ()
    fitted: dict[str, tuple[tuple[int, ...], tuple[float, ...]]] = {}  # Each array's shape and values.

    @property
    def backoff(self) -> Backoff:
        return Backoff(self.backoff_db, self.offset_db, self.quiet_offset_db)
