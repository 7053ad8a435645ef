"""The interface of a user's own process."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import simpy

if TYPE_CHECKING:
    from netsim.engine.node import NodeHandle

Events = Generator[simpy.Event, Any, None]


class Process(ABC):
    """What a node does besides its part in the protocol. Each node gets its own copy for each batch of lanes."""

    @abstractmethod
    def run(self, node: "NodeHandle") -> Events:
        """A generator of SimPy events, started at time 0. All lanes share its clock; powers and switches may differ."""
