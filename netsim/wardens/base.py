"""The interface of a warden strategy."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.scenario import Scenario
from netsim.wardens.heard import Heard, Outlook


@dataclass(frozen=True)
class WardenFeedback:
    """The truth about a message that is over; `slot` was its last. With several flows, whether any was active."""

    replication: Array
    slot: Array
    active: Array


class WardenStrategy(ABC):
    """Scores each hop from what at most m wardens measured. Each batch of lanes gets its own copy."""

    remembers: bool = True
    """Set to False if no score depends on an earlier slot: one long run is then much faster."""

    knows_fading: bool = False
    """Set to True to read `heard.faded_jamming` and `heard.faded_signal`."""

    judges_messages: bool = False
    """Set to True if only the decision in a message's last slot counts."""

    adds_up: bool = False
    """Set to True to have each hop's scores and thresholds added up over a message, which is then judged at its end."""

    covered_by_budget: bool = False
    """True if the calculated budget holds against it, so no probe is needed. Overriding how it decides resets this."""

    is_likelihood_ratio: bool = False
    """True if the score is that of `likelihood`, whose sum over a window can be calculated. Overriding resets this too."""

    def __init_subclass__(cls) -> None:
        deciding = {"score", "choose_group", "observe", "load", "adds_up", "judges_messages", "knows_fading"}
        for claim in ("covered_by_budget", "is_likelihood_ratio"):
            parents = cls.__mro__[: next(at for at, parent in enumerate(cls.__mro__) if claim in vars(parent))]
            if any(deciding & vars(parent).keys() for parent in parents):
                setattr(cls, claim, False)

    @classmethod
    def applies_to(cls, scenario: Scenario) -> bool:
        """Whether `audit` and `design_against = "all"` include it."""
        return True

    @abstractmethod
    def score(self, heard: Heard) -> Array:
        """(lanes,) scores; higher is more suspicious. Called once for each hop."""

    def threshold(self, heard: Heard) -> Array | None:
        """(lanes,) scores above which the wardens say "sent"; None to have them fitted on other seeds."""
        return None

    def choose_group(self, outlook: Outlook) -> Array | None:
        """(lanes, at most m) numbers of the wardens to listen with, padded with -1; None for the default."""
        return None

    def prepare(self, network: Network) -> None:
        """Called once before a run, before any copy is made. Raise `InputError` to refuse the network."""
        return None

    def fit(self, examples: Iterable[tuple[Heard, Heard]]) -> Mapping[str, Array]:
        """Learn from pairs of a silent and a sending hop, drawn on other seeds. `load` gets the result."""
        return {}

    def load(self, fitted: Mapping[str, Array]) -> None:
        """Take what `fit` returned, if anything. It is stored with the design, so keep it small."""
        return None

    def observe(self, feedback: WardenFeedback) -> None:
        """Called after each message, if the strategy remembers."""
        return None


class OwnZeroThreshold(WardenStrategy):
    """For scores whose sign is the decision, as a log-likelihood ratio's is."""

    def threshold(self, heard: Heard) -> Array:
        return np.zeros(heard.lanes)


def window_of(strategy: WardenStrategy, scenario: Scenario) -> int:
    """Over how many slots the promise is held against a strategy. For a stated window, any has its scores added up."""
    stated, name = scenario.covertness.window_slots, type(strategy).__name__
    if stated is None:
        return scenario.window_slots if strategy.adds_up or strategy.judges_messages else 1
    if strategy.judges_messages and stated != scenario.source.message_slots:
        raise InputError(
            f"covertness.window_slots = {stated}: {name} judges whole messages of {scenario.source.message_slots}. "
            "Make the two equal, or give it adds_up = True in place of judges_messages."
        )
    if strategy.covered_by_budget and stated > 1 and scenario.covertness.measure != "kl":
        raise InputError(
            f"covertness.window_slots = {stated}: egc judges single hops. Use accumulating, which adds them up."
        )
    return stated
