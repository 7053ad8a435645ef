"""The results of a run."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

from netsim.arrays import Array
from netsim.engine.design import Design
from netsim.results.intervals import Estimate, Interval
from netsim.scenario import Scenario

FORMAT_VERSION = 1


@dataclass(frozen=True)
class DetectionError:
    """The measured P_FA + P_MD of the wardens' decisions on each hop, with its interval and its parts."""

    hop1: float | None
    hop2: float | None
    hop1_ci95: Interval | None
    hop2_ci95: Interval | None
    hop1_false_alarm: float | None
    hop2_false_alarm: float | None
    hop1_missed_detection: float | None
    hop2_missed_detection: float | None


@dataclass(frozen=True)
class TransmitPower:
    """Each hop's mean over slots of the power in dBm."""

    hop1: float | None
    hop2: float | None


@dataclass(frozen=True)
class Result:
    """What a run measured. A quantity with no data is None.

    Attributes:
        covert: True, False, or None when it cannot be told. Holds within `scope`, for the `reason` given.
        covert_rate: `rate` with exposed slots counted as 0, in bit/s/Hz.
        rate: mean over active slots of the weaker hop's rate, 0 in outage, in bit/s/Hz.
        outage: share of active slots whose message did not arrive.
        throughput_bps: covert_rate * bandwidth / 2.
        jamming_power_mw: mean of the jammers' total.
        exposed_slots: slots in which a power was above the budget for the jamming really sent.
        covert_rate_difference: in a comparison, the paired difference from the first policy.
        backed_off: in an audit, the run once the network designs against this strategy.
    """

    scenario: Scenario = field(repr=False)
    policy: str
    warden: str
    designed_against: str
    backoff_db: float
    covert: bool | None
    scope: str
    reason: str
    covert_rate: Estimate
    rate: Estimate
    outage: Estimate
    throughput_bps: Estimate
    detection_error: DetectionError
    transmit_power_dbm: TransmitPower
    jamming_power_mw: Estimate
    exposed_slots: int
    replications: int
    slots: int
    seed: int
    notes: tuple[str, ...]
    design: Design = field(repr=False)
    unit_sums: Array = field(repr=False, compare=False)
    covert_rate_difference: Estimate | None = None
    backed_off: "Result | None" = field(default=None, repr=False)

    @property
    def verdict(self) -> str:
        """The verdict with its scope, such as "covert against egc, for each hop of one slot"."""
        return f"{VERDICT_WORDS[self.covert]} {self.scope}"

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        data: dict[str, Any] = {"format_version": FORMAT_VERSION, "verdict": self.verdict}
        for item in dataclasses.fields(self):
            value = getattr(self, item.name)
            if item.repr:
                data[item.name] = dataclasses.asdict(value) if dataclasses.is_dataclass(value) else value  # type: ignore[arg-type]
        if self.backed_off is not None:
            data["backed_off"] = self.backed_off.to_dict()
        return {
            **data,
            "design": self.design.model_dump(mode="json", exclude={"thresholds", "fitted"}),
            "scenario": self.scenario.to_dict(),
        }


VERDICT_WORDS = {True: "covert", False: "not covert", None: "unknown whether covert"}
