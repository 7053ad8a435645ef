"""The built-in traffic models."""

from typing import Annotated

import numpy as np
from pydantic import Field

from netsim.arrays import Array
from netsim.numerics.keyed import Stream
from netsim.scenario import limits
from netsim.scenario.values import Number
from netsim.traffic.base import QueueMessages, Traffic


class _Steady(Traffic):
    def __init__(
        self,
        rate_hz: Annotated[Number, Field(gt=0, le=1e9)],
        message_bits: Annotated[Number, Field(gt=0, le=limits.MESSAGE_BITS)],
        queue_messages: QueueMessages = 100,
    ) -> None:
        self.rate_hz = rate_hz
        self.message_bits = message_bits
        self.queue_messages = queue_messages
        self.mean_bps = rate_hz * message_bits

    def bits(self, number: Array, random: Stream) -> Array:
        return np.full(len(number), self.message_bits)


class Poisson(_Steady):
    """Messages arrive at random, rate_hz a second on average."""

    def gap_s(self, number: Array, random: Stream) -> Array:
        return random.exponential() / self.rate_hz


class Periodic(_Steady):
    """A message at the start, and then rate_hz a second."""

    def gap_s(self, number: Array, random: Stream) -> Array:
        # Times are kept in whole nanoseconds, and gaps that were each rounded would drift.
        before_ns, now_ns = (np.rint(np.maximum(at, 0) * 1e9 / self.rate_hz) for at in (number - 1, number))
        return np.asarray((now_ns - before_ns) / 1e9)


class FromProcess(Traffic):
    """Only the messages that the source's process gives to `node.send`."""

    def __init__(self, queue_messages: QueueMessages = 100) -> None:
        self.queue_messages = queue_messages

    def gap_s(self, number: Array, random: Stream) -> Array:
        return np.full(len(number), np.inf)

    def bits(self, number: Array, random: Stream) -> Array:
        return np.ones(len(number))
