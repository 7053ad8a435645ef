"""The interface of a warden strategy."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array
from netsim.network.network import Network
from netsim.wardens.heard import Heard, Outlook


@dataclass(frozen=True)
class WardenFeedback:
    """The truth about a message that is over; `slot` was its last."""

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
