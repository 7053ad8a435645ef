"""The policy `rlrs`: each relay hosts a trained actor."""

from pathlib import Path

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.network.feedback import Feedback
from netsim.network.network import Network
from netsim.network.public import PublicView
from netsim.policies.baselines import MaxMin
from netsim.policies.views import BidView, JamView
from netsim_agents.actors.mind import Mind, mind_of, perceptrons
from netsim_agents.actors.online import InterferenceMap
from netsim_agents.actors.spans import spans_of
from netsim_agents.checkpoint import SHIPPED, PolicyCard, Shipped, read_actors
from netsim_agents.coverage import outside


def require_the_papers_slot(network: Network, who: str) -> None:
    if spans_of(network) != [(0, 1)] or network.scenario.control.rounds > 1:
        raise InputError(
            f'{who} has the paper preset, which serves one flow under routing = "relay", in one round, with no jamming '
            "by the source. Use the default preset."
        )


class MindActor(MaxMin):
    """Acts as a `Mind` decides. With no warden there is nothing to hide from, and max-min is the best."""

    _is_heavy = True
    _interference: InterferenceMap | None = None

    def __init__(self, mind: Mind) -> None:
        self._mind = mind

    def bid(self, view: BidView) -> Array:
        if view.public.network.wardens:
            return self._mind.bid(view, self._extra_mw(view))
        network, extra_mw = view.public.network, self._extra_mw(view)
        if extra_mw is None:
            return super().bid(view)
        ends = (view.gain_from_source, view.number), (view.gain_to_destination, network.destination)
        return np.asarray(np.min([gain / (network.noise_mw(node) + extra_mw[node]) for gain, node in ends], axis=0))

    def jam(self, view: JamView) -> Array:
        if view.public.network.wardens and view.scenario.jamming.enabled:
            return self._mind.jam_dbm(view, self._extra_mw(view))
        return np.full(view.lanes, -np.inf)

    def _extra_mw(self, view: BidView) -> Array | None:
        """Every helper hears the same pilots, so the first keeps the map for all."""
        return view.public.once_a_slot(_first_helpers_map, self, view) if self.remembers else None

    def observe(self, feedback: Feedback) -> None:
        if self._interference:
            self._interference.add(feedback)


def _first_helpers_map(public: PublicView, actor: MindActor, view: BidView) -> Array:
    actor._interference = actor._interference or InterferenceMap(public.network, view.lanes)
    return actor._interference.extra_mw


class LearnedRelay(MindActor):
    """MADDPG actors that bid and jam from their local views.

    Args:
        path: a folder that `netsim train` wrote, or a file that `netsim export` wrote.
            Default: shipped weights.
        weights: which of those: "paper", trained against egc, or "hardened", for that scenario.
        online: learn during the run where there is interference that no plan announced, and route and jam around it.
    """

    def __init__(self, path: Path | None = None, weights: Shipped = "paper", online: bool = False) -> None:
        self.remembers = online
        self._name = str(path or "rlrs")
        self._untrained = False
        card: PolicyCard
        if path is not None and Path(path).suffix.lower() == ".onnx":
            from netsim_agents.export.onnx_file import read_onnx

            card, mind = read_onnx(Path(path))
        else:
            manifest, networks = read_actors(Path(path or SHIPPED / weights))
            card = manifest
            mind = mind_of(perceptrons(networks), manifest.by_hop)
            self._untrained = not manifest.updates
        super().__init__(mind)
        self._helpers = card.helpers if card.preset.name == "paper" else None
        self._trained_on = card.trained_on

    def prepare(self, network: Network) -> None:
        if self._helpers:
            require_the_papers_slot(network, f"policy = {self._name}")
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
        start = "ITS_TRAINING_FOLDER" if self._name.lower().endswith(".onnx") else self._name
        return [
            f"this scenario lies outside what {self._name} was trained on: {'; '.join(ways)}. The verdict holds, "
            f"but `netsim train SCENARIO --from {start} --out DIR` may raise the rate."
        ]
