"""Actors that add noise to their actions, and keep what they saw."""

from dataclasses import dataclass, field

import numpy as np

from netsim.arrays import Array
from netsim.policies.views import BidView, JamView
from netsim_agents.actors.features import Span, joined
from netsim_agents.actors.mind import Mind
from netsim_agents.actors.revising import Revision
from netsim_agents.presets import Preset

_RANDOM_FORWARDER_SHARE = 0.05


@dataclass
class Seen:
    """Of the latest slot. Keys are a span's hops, and actions are (helpers, lanes)."""

    bid_features: Array | None = None
    bid_actions: Array | None = None
    spans: dict[tuple[int, int], Span] = field(default_factory=dict)
    actions: dict[tuple[int, int], Array] = field(default_factory=dict)
    revisions: dict[tuple[int, int], dict[int, Revision]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class Explorer(Mind):
    """`common_noise` moves all helpers' jamming together, which a stronger warden's back-off answers to most."""

    preset: Preset
    common_noise: float = 0.0
    seen: Seen = field(default_factory=Seen)

    def bid_actions(self, view: BidView, own: Array, shared: Array) -> Array:
        actions, preset = super().bid_actions(view, own, shared), self.preset
        if self.jam_net is None:
            noise = np.stack([preset.bid_noise * _noise(view, "bid"), preset.jam_noise * _noise(view, "jam")], axis=1)
            actions = (actions + noise).clip(-1, 1)
        else:
            # Now and then any relay wins, so that poor ones learn to bid low too.
            anyone = view.public.random("explore").uniform() < _RANDOM_FORWARDER_SHARE
            actions = actions * ~anyone + preset.bid_noise * _noise(view, "bid")[:, None]
        self.seen.bid_features, self.seen.bid_actions = joined(own, shared), actions
        return actions

    def jam_actions(self, view: JamView, span: Span) -> Array:
        actions = super().jam_actions(view, span) + self._jam_noise(view, span)
        self.seen.spans[span.hops], self.seen.actions[span.hops] = span, actions.clip(-1, 1)
        return self.seen.actions[span.hops]

    def revised_action(self, view: JamView, span: Span, told: Revision) -> Array:
        action = (super().revised_action(view, span, told) + self._jam_noise(view, span, view.number) / 2).clip(-1, 1)
        self.seen.revisions.setdefault(span.hops, {})[view.number] = told
        self.seen.actions[span.hops][view.number] = action
        return np.asarray(action)

    def _jam_noise(self, view: JamView, span: Span, helper: int | slice = slice(None)) -> Array:
        common = self.common_noise and self.common_noise * view.public.random("explore/common").normal()
        return np.asarray(self.preset.jam_noise * _noise(view, f"jam/{span.hops[0]}/{view.round}", helper) + common)


def _noise(view: BidView, name: str, helper: int | slice = slice(None)) -> Array:
    network = view.public.network
    return view._draws.stream(f"explore/{name}/{view.flow}", network.keys[network.every_helper[helper]]).normal()
