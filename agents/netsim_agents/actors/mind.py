"""How helpers turn their views into actions, whatever runs their networks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from netsim.arrays import Array
from netsim.network.public import PublicView
from netsim.policies.views import BidView, JamView
from netsim_agents.actors.actions import absolute_jam_dbm, relative_jam_dbm
from netsim_agents.actors.features import OWN_BID_FEATURES, OWN_FEATURES, Span, bid_features, jam_spans
from netsim_agents.actors.perceptron import Layers, Perceptron
from netsim_agents.actors.revising import Revision, revision


class Net(Protocol):
    def __call__(self, own: Array, shared: Array | None = None) -> Array:
        """From features as `joined` takes them to (helpers, outputs, lanes), before squashing."""


@dataclass(frozen=True, eq=False)
class Mind:
    """The first helper that is asked works out everyone's answer, which is faster and gives each the same.

    With no `jam_net`, the second output of `bid_net` is the jamming action, as in the paper.
    `extra_mw` is as in `SlotLinks`.
    """

    bid_net: Net
    jam_net: Net | None = None
    revise_net: Net | None = None
    by_hop: bool = False

    def __deepcopy__(self, memo: object) -> "Mind":
        return self  # Weights are only read, so every relay's copy of an actor may share them.

    def bid(self, view: BidView, extra_mw: Array | None = None) -> Array:
        return np.asarray(view.public.once_a_slot(self._bids, view, extra_mw)[view.number, 0])

    def jam_dbm(self, view: JamView, extra_mw: Array | None = None) -> Array:
        """(lanes,) for a span of the whole slot, or (lanes, hops)."""
        if self.jam_net is None:
            return absolute_jam_dbm(view.public.once_a_slot(self._bids, view, extra_mw)[view.number, 1], view.scenario)
        spans, first_dbm = view.public.once_a_slot(self._first_round, view, extra_mw)
        by_span = first_dbm[:, view.number]
        if view.round > 1:
            by_span = np.stack(
                [
                    relative_jam_dbm(self._revised(view, span), span.unit_mw[view.number], view.scenario)
                    for span in spans
                ]
            )
        return np.asarray(by_span[0] if len(spans) == 1 else by_span.T)

    def _bids(self, _: PublicView, view: BidView, extra_mw: Array | None) -> Array:
        return self.bid_actions(view, *bid_features(view, extra_mw))

    def _first_round(self, _: PublicView, view: JamView, extra_mw: Array | None) -> tuple[list[Span], Array]:
        spans = jam_spans(view, extra_mw, self.by_hop)
        return spans, np.stack(
            [relative_jam_dbm(self.jam_actions(view, span), span.unit_mw, view.scenario) for span in spans]
        )

    def _revised(self, view: JamView, span: Span) -> Array:
        return self.revised_action(view, span, revision(view, span))

    def bid_actions(self, view: BidView, own: Array, shared: Array) -> Array:
        """(helpers, outputs, lanes)"""
        outputs = self.bid_net(own, shared)
        return outputs if self.jam_net else np.tanh(outputs)

    def jam_actions(self, view: JamView, span: Span) -> Array:
        """(helpers, lanes)"""
        assert self.jam_net is not None
        return np.tanh(self.jam_net(span.own_features, span.shared_features)[:, 0])

    def revised_action(self, view: JamView, span: Span, told: Revision) -> Array:
        """(lanes,)"""
        correction = self.revise_net(told.features[None])[0, 0] if self.revise_net else 0
        return np.asarray(np.tanh(told.first_answer + correction))


def layers_of(tensors: Mapping[str, Array]) -> dict[str, list[Layers]]:
    """Each copy of each network, from weights as training names them, such as jam.weights.0."""
    return {
        role: [
            [
                (tensors[f"{role}.weights.{depth}"][copy], tensors[f"{role}.biases.{depth}"][copy, 0])
                for depth in range(3)
            ]
            for copy in range(len(tensors[f"{role}.weights.0"]))
        ]
        for role in ("bid", "jam", "revise")
        if f"{role}.weights.0" in tensors
    }


def mind_of(nets: Mapping[str, Net], by_hop: bool) -> Mind:
    return Mind(nets["bid"], nets.get("jam"), nets.get("revise"), by_hop)


def perceptrons(networks: Mapping[str, Sequence[Layers]]) -> dict[str, Net]:
    own = {"bid": OWN_BID_FEATURES, "jam": len(OWN_FEATURES)}
    return {role: Perceptron(copies, own.get(role)) for role, copies in networks.items()}
