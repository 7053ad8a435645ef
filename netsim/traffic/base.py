"""The interface of a traffic model."""

from abc import ABC, abstractmethod
from typing import Annotated

from pydantic import Field

from netsim.arrays import Array
from netsim.numerics.keyed import Stream
from netsim.scenario import limits

QueueMessages = Annotated[int, Field(ge=1, le=limits.QUEUE_MESSAGES, strict=True)]


class Traffic(ABC):
    """A stream of messages. Each answer must follow from its arguments alone, since it may be asked for again."""

    queue_messages: int = 100
    """How many messages the source can hold, the one being sent included. One more is dropped."""

    mean_bps: float | None = None
    """The bits offered a second in the long run, if known. Otherwise those of the run decide whether it is overloaded."""

    @abstractmethod
    def gap_s(self, number: Array, random: Stream) -> Array:
        """For each message's number, from 0: the time since the one before, or since the start; inf for never."""

    @abstractmethod
    def bits(self, number: Array, random: Stream) -> Array:
        """Each message's length. `random` gives one draw for each number."""
