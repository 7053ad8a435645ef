"""The interface of a warden strategy."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from netsim.arrays import Array
from netsim.channel.network import Network
from netsim.wardens.heard import Heard, Outlook


@dataclass(frozen=True)
class WardenFeedback:
    """The truth about a slot that is over."""

    replication: Array
    slot: Array
    active: Array


class WardenStrategy(ABC):
    """Scores each hop from what at most m wardens measured. Each batch of lanes gets its own copy."""

    remembers: bool = True
    """Set to False if no score depends on an earlier slot: runs and calibration are then much faster."""

    knows_fading: bool = False
    """Set to True to read `heard.faded_jamming` and `heard.faded_signal`."""

    @abstractmethod
    def score(self, heard: Heard) -> Array:
        """(lanes,) scores; higher is more suspicious. Called once for each hop."""

    def threshold(self, heard: Heard) -> Array | None:
        """(lanes,) scores above which the wardens say "sent"; None to have them fitted on other seeds."""
        return None

    def choose_group(self, outlook: Outlook) -> Array | None:
        """(lanes, at most m) numbers of the wardens to listen with; None for the default group."""
        return None

    def prepare(self, network: Network) -> None:  # noqa: B027
        """Called once before a run, before any copy is made. Raise `InputError` to refuse the network."""

    def observe(self, feedback: WardenFeedback) -> None:  # noqa: B027
        """Called after each slot, if the strategy remembers."""
