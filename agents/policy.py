"""The policy `rlrs`: each relay hosts a trained actor."""

from pathlib import Path

import numpy as np

from agents.checkpoint import SHIPPED, PolicyCard, read_actors
from agents.deciding import Mind, mind_of
from agents.variety import outside
from netsim.arrays import Array
from netsim.channel.network import Network
from netsim.errors import InputError
from netsim.policies.baselines import MaxMin
from netsim.policies.views import BidView, JamView


class MindActor(MaxMin):
    """Acts as a `Mind` decides. With no warden there is nothing to hide from, and max-min is the best."""

    def __init__(self, mind: Mind) -> None:
        self._mind = mind

    def bid(self, view: BidView) -> Array:
        return self._mind.bid(view) if view.public.network.wardens else super().bid(view)

    def jam(self, view: JamView) -> Array:
        if view.public.network.wardens and view.scenario.jamming.enabled:
            return self._mind.jam_dbm(view)
        return np.full(view.lanes, -np.inf)


class LearnedRelay(MindActor):
    """MADDPG actors that bid and jam from their local views.

    Args:
        path: a folder that `netsim train` wrote, or a file that `netsim export` wrote.
            Default: the shipped weights.
    """

    def __init__(self, path: Path | None = None) -> None:
        self._name = str(path or "rlrs")
        card: PolicyCard
        if path is not None and Path(path).suffix.lower() == ".onnx":
            from agents.onnx_file import read_onnx

            card, mind = read_onnx(Path(path))
        else:
            card, actors = read_actors(Path(path or SHIPPED))
            mind = mind_of(actors)
        super().__init__(mind)
        self._helpers = card.helpers if card.preset.name == "paper" else None
        self._trained_on = card.trained_on

    def prepare(self, network: Network) -> None:
        if self._helpers not in (None, network.helpers):
            raise InputError(
                f"{self._name} has an actor for each of {self._helpers} relays and jammers, but the scenario "
                f"has {network.helpers}. Train one with the default preset, which runs on any number."
            )

    def notes(self, network: Network) -> list[str]:
        ways = outside(self._trained_on, network)
        if not ways:
            return []
        return [
            f"this scenario lies outside what {self._name} was trained on: {'; '.join(ways)}. The verdict holds, "
            f"but `netsim train SCENARIO --from {self._name} --out DIR` may raise the rate."
        ]
