"""The policy `rlrs`: each relay hosts a trained actor."""

from pathlib import Path

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.policies.baselines import MaxMin
from netsim.policies.views import BidView, JamView
from netsim_agents.actors.deciding import Mind, mind_of
from netsim_agents.checkpoint import SHIPPED, PolicyCard, read_actors
from netsim_agents.training.variety import outside


def require_one_elected_relay(network: Network, who: str) -> None:
    if not network.elects_one_relay:
        raise InputError(f'{who} needs routing = "relay". Under another routing, use rrs, fixed, greedy or search.')
    for key in ("full_duplex", "by_source"):
        if getattr(network.scenario.jamming, key):
            raise InputError(f"{who} cannot serve jamming.{key} = true. Use rrs, fixed, greedy or search.")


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
        self._untrained = False
        card: PolicyCard
        if path is not None and Path(path).suffix.lower() == ".onnx":
            from netsim_agents.export.onnx_file import read_onnx

            card, mind = read_onnx(Path(path))
        else:
            manifest, actors = read_actors(Path(path or SHIPPED))
            card, mind, self._untrained = manifest, mind_of(actors), not manifest.updates
        super().__init__(mind)
        self._helpers = card.helpers if card.preset.name == "paper" else None
        self._trained_on = card.trained_on

    def prepare(self, network: Network) -> None:
        if network.helpers:  # With none, there is nothing to decide.
            require_one_elected_relay(network, f"policy = {self._name}")
        if self._helpers not in (None, network.helpers):
            raise InputError(
                f"{self._name} has an actor for each of {self._helpers} relays and jammers, but the scenario "
                f"has {network.helpers}. Train one with the default preset, which runs on any number."
            )

    def notes(self, network: Network) -> list[str]:
        if self._untrained:
            return [f"the training in {self._name} stopped before its first update. Go on with --resume."]
        ways = outside(self._trained_on, network)
        if not ways or not network.helpers:
            return []
        return [
            f"this scenario lies outside what {self._name} was trained on: {'; '.join(ways)}. The verdict holds, "
            f"but `netsim train SCENARIO --from {self._name} --out DIR` may raise the rate."
        ]
