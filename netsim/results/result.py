"""The results of a run."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType

from netsim.arrays import Array
from netsim.engine.design import Design
from netsim.numerics.intervals import Estimate
from netsim.results.columns import Columns, result_cells
from netsim.results.messages import Messages
from netsim.scenario import Scenario
from netsim.terminal import Report

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1


class _ByHop(ABC):
    """Offers its values as the attributes `hop1`, `hop2`, and so on."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def __getattr__(self, name: str) -> Any:
        values = self.to_dict() if name.startswith("hop") and name[3:4].isdigit() else {}
        if name not in values:
            raise AttributeError(
                f"{type(self).__name__} has no {name}." + (f" It has {', '.join(values)}." if values else "")
            )
        return values[name]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value}' for name, value in self.to_dict().items())})"


@dataclass(frozen=True, repr=False)
class DetectionError(_ByHop):
    """The measured P_FA + P_MD of the wardens' decisions on each hop, in the slots whose route used it.

    Each hop also has attributes of its own, such as hop1, hop1_ci95, hop1_false_alarm and hop1_missed_detection.
    """

    hops: tuple[Estimate, ...]
    false_alarm: tuple[float | None, ...]
    missed_detection: tuple[float | None, ...]

    def to_dict(self) -> dict[str, Any]:
        columns: dict[str, Sequence[Any]] = {
            "": [hop.mean for hop in self.hops],
            "_ci95": [hop.ci95 for hop in self.hops],
            "_false_alarm": self.false_alarm,
            "_missed_detection": self.missed_detection,
        }
        return {
            f"hop{hop}{name}": value for name, values in columns.items() for hop, value in enumerate(values, start=1)
        }


@dataclass(frozen=True, repr=False)
class TransmitPower(_ByHop):
    """Each hop's mean over slots of the power in dBm; also as hop1, hop2, and so on."""

    hops: tuple[float | None, ...]

    def to_dict(self) -> dict[str, Any]:
        return {f"hop{hop}": value for hop, value in enumerate(self.hops, start=1)}


@dataclass(frozen=True)
class FlowResult:
    """One flow's part of a `Result`, under the same names. Its energy includes an even share of the jamming."""

    source: str
    destination: str
    covert_rate: Estimate
    rate: Estimate
    outage: Estimate
    throughput_bps: Estimate
    transmit_power_dbm: TransmitPower
    latency_s: Estimate | None = None
    latency_median_s: Estimate | None = None
    latency_p95_s: Estimate | None = None
    delivered_share: Estimate | None = None
    energy_j_per_bit: Estimate | None = None
    messages: Messages | None = None


@dataclass(frozen=True, repr=False)
class Result(Report):
    """What a run measured. A quantity with no data is None.

    Attributes:
        covert: True, False, or None when it cannot be told. Holds within `scope`, for the `reason` given.
        covert_rate: `rate` with exposed slots counted as 0, in bit/s/Hz.
        rate: mean over active slots of the weakest hop's rate, 0 in outage, in bit/s/Hz.
        outage: share of active slots whose message did not arrive.
        throughput_bps: covert_rate * bandwidth / hops.
        jamming_power_mw: mean of the jammers' total.
        control_messages: bids and announcements in a slot. They cost nothing in the model, so this is what it leaves out.
        exposed_slots: slots in which a power was above the budget for the jamming really sent.
        latency_s, latency_median_s, latency_p95_s: with queued traffic, from a message's arrival to its last bit's.
        delivered_share, energy_j_per_bit, messages: with it too. The energy is all that signals and jamming radiated.
        flows: the results of each flow. Rates above are their sums; outage, power and messages are over all of them.
        fairness: Jain's index of the flows' covert rates: 1 if they are equal, and 1 / flows if one has it all.
        covert_rate_difference: in a comparison, the paired difference from the first policy.
        backed_off: in an audit, the run once the network designs against this strategy.
        against_all: in an audit, the run once it designs against every strategy that was tried.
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
    control_messages: Estimate
    exposed_slots: int
    flows: tuple[FlowResult, ...]
    fairness: Estimate
    hops: int
    replications: int
    slots: int
    seed: int
    notes: tuple[str, ...]
    design: Design = field(repr=False)
    unit_sums: Array = field(repr=False, compare=False)
    latency_s: Estimate | None = None
    latency_median_s: Estimate | None = None
    latency_p95_s: Estimate | None = None
    delivered_share: Estimate | None = None
    energy_j_per_bit: Estimate | None = None
    messages: Messages | None = None
    covert_rate_difference: Estimate | None = None
    backed_off: "Result | None" = field(default=None, repr=False)
    against_all: "Result | None" = field(default=None, repr=False)

    @property
    def verdict(self) -> str:
        """The verdict with its scope, such as "covert against egc, for each hop of one slot"."""
        return f"{VERDICT_WORDS[self.covert]} {self.scope}"

    def __repr__(self) -> str:
        from netsim.results.tables import with_interval

        rate = with_interval(self.covert_rate)
        return f"<Result of {self.policy!r} on {self.scenario.name!r}: {rate} bit/s/Hz, {self.verdict}>"

    def _report(self) -> RenderableType:
        from netsim.results.tables import run_report

        return run_report(self)

    def to_frame(self) -> "pd.DataFrame":
        """One row, with the columns of a sweep."""
        import pandas as pd

        cells = result_cells(self.to_dict(), Columns(self.hops, len(self.flows), self.messages is not None))
        return pd.DataFrame([{"policy": self.policy, "warden": self.warden, **cells}]).astype({"covert": "boolean"})

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        data: dict[str, Any] = {"format_version": FORMAT_VERSION, "verdict": self.verdict, **_as_data(self)}
        for name, other in (("backed_off", self.backed_off), ("against_all", self.against_all)):
            data |= {name: other.to_dict()} if other else {}
        return {
            **data,
            "design": self.design.model_dump(mode="json", exclude={"backoffs", "thresholds", "fitted"}),
            "scenario": self.scenario.to_dict(),
        }


def _as_data(value: Any) -> Any:
    if isinstance(value, _ByHop):
        return value.to_dict()
    if isinstance(value, Result | FlowResult):
        shown = {item.name: _as_data(getattr(value, item.name)) for item in dataclasses.fields(value) if item.repr}
        return shown | ({"flows": [*map(_as_data, value.flows)]} if isinstance(value, Result) else {})
    return dataclasses.asdict(value) if isinstance(value, Estimate | Messages) else value


VERDICT_WORDS = {True: "covert", False: "not covert", None: "unknown whether covert"}
