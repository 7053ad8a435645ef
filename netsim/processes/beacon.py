from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from netsim.processes.base import Events, Process

if TYPE_CHECKING:
    from netsim.engine.node import NodeHandle


class Beacon(Process):
    """Sends for `on_s` seconds after each pause of `off_s`."""

    def __init__(
        self,
        power_dbm: Annotated[float, Field(le=100)],
        on_s: Annotated[float, Field(gt=0)],
        off_s: Annotated[float, Field(ge=0)],
    ) -> None:
        self.power_dbm, self.on_s, self.off_s = power_dbm, on_s, off_s

    def run(self, node: "NodeHandle") -> Events:
        while True:
            yield node.wait(self.off_s)
            yield node.transmit(self.power_dbm, self.on_s)
