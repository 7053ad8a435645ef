"""What has been settled before a run. The engine never calibrates."""

from pydantic import BaseModel, ConfigDict

from netsim.network.backoff import Backoff
from netsim.wardens.strata import Thresholds


class Probed(BaseModel):
    """A detection error that the probe measured, on the tenth of the plans that is easiest to detect."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    detection_error: float
    ci95: tuple[float, float]

    @classmethod
    def at_least(cls, bound: float) -> "Probed":
        return cls(detection_error=bound, ci95=(bound, 1.0))


class Finding(BaseModel):
    """What the probe found against one strategy. Plans are weighed by their bits or all alike, whichever is worse.

    Attributes:
        heard: false if the errors are only bounds: every plan is safe by calculation, or the window is too long.
        worst: on the worst tenth of the plans, each on its worst hop.
        hops: on those plans, for each hop.
        unsafe_share: of the plans probed, those not shown to have an error of 1 - 1.2 epsilon or more.
        passes: whether the rule holds; None if the probe cannot tell.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    strategy: str
    window_slots: int
    heard: bool
    worst: Probed
    hops: tuple[Probed, ...]
    unsafe_share: float
    passes: bool | None


class Design(BaseModel):
    """Plain data, made once and given to every worker.

    Attributes:
        designed_against: the strategies that the back-off was found for, joined by +.
        scope, window_slots: those that the verdict speaks of, and the slots that it covers against all of them.
        backoff_db: the mean, over plans and hops, of how far the power lies below the calculated budget.
        backoffs: the functions of the plan that give it.
        findings: the probe's, for the strategy faced and those designed against, where no calculation covers them.
        probe, probe_before: each hop's worst finding, with the back-off and without.
        probed_slots: the length of run that those findings cover.
        thresholds, reversed_hops, fitted: for the strategy faced: each hop's fitted thresholds, the hops on which a
            lower score is the more suspicious, and what its `fit` returned.
    """

    model_config = ConfigDict(frozen=True, extra="allow")  # Stored designs may hold other keys.

    designed_against: str = "egc"
    scope: tuple[str, ...] = ()
    window_slots: int = 1
    backoff_db: float = 0.0
    backoffs: tuple[Backoff, ...] = ()
    findings: tuple[Finding, ...] = ()
    probe: tuple[Probed, ...] | None = None
    probe_before: tuple[Probed, ...] | None = None
    probed_slots: int = 0
    thresholds: tuple[Thresholds | None, ...] = ()
    reversed_hops: tuple[int, ...] = ()
    fitted: dict[str, tuple[tuple[int, ...], tuple[float, ...]]] = {}  # Each array's shape and values.

    @property
    def against_words(self) -> str:
        names = self.designed_against.split("+")
        return ", ".join(names) if len(names) <= 3 else f"{len(names)} strategies"
