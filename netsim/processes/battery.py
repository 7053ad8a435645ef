from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from netsim.processes.base import Events, Process

if TYPE_CHECKING:
    from netsim.engine.node import NodeHandle


class Battery(Process):
    """Switches the node off once it has radiated `capacity_j` joules."""

    def __init__(self, capacity_j: Annotated[float, Field(ge=0)]) -> None:
        self.capacity_j = capacity_j

    def run(self, node: "NodeHandle") -> Events:
        while True:
            node.switch(node.on & (node.energy_j < self.capacity_j))
            yield node.next_slot()
