"""Views as observations, and actions as bids and powers. An environment and the policy trained in it share these."""

from collections.abc import Callable

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError, PartError
from netsim.network.network import Network
from netsim.network.public import PublicView
from netsim.policies.base import Actor
from netsim.policies.views import BidView, JamView
from netsim_agents.actors.actions import relative_jam_dbm
from netsim_agents.actors.features import BID_FEATURES, JAM_FEATURES, Span, bid_features, jam_spans, joined
from netsim_agents.actors.revising import REVISE_FEATURES, revision
from netsim_agents.actors.spans import spans_of

Observe = Callable[[BidView], Array]
_FIRST_BID_ROW, _FIRST_JAM_ROW = 2, 2 + len(BID_FEATURES)


def observation_names(network: Network) -> tuple[str, ...]:
    spans = spans_of(network)
    hops = [f"hop{hop + 1}." for hop, _ in spans] if len(spans) > 1 else [""]
    later = ["later_round", *(f"{hop}revise.{name}" for hop in hops for name in ("rough_action", *REVISE_FEATURES))]
    return (
        "jamming_step",
        "is_forwarder",
        *(f"bid.{name}" for name in BID_FEATURES),
        *(f"{hop}jam.{name}" for hop in hops for name in JAM_FEATURES),
        *(later if network.scenario.control.rounds > 1 else ()),
    )


def observation(view: BidView, observe: Observe | None) -> Array:
    """(lanes, features) by the user's function, or else the shipped actors' features."""
    if observe is not None:
        rows = np.asarray(observe(view), np.float32)
        if rows.ndim != 2 or len(rows) != view.lanes:
            raise PartError(f"observe must return the shape ({view.lanes}, features), and gave {rows.shape}.")
        if not np.isfinite(rows).all():
            raise PartError("observe must return finite numbers, and gave NaN or infinity.")
        return rows
    if not isinstance(view, JamView):
        return np.asarray(view.public.once_a_slot(_bidding, view)[view.number].T)
    own = view.public.once_a_slot(_jamming, view)[view.number]
    if view.round > 1:
        told = [revision(view, span) for span in view.public.once_a_slot(_spans, view)]
        later = np.vstack(
            [np.ones(view.lanes), *(row for each in told for row in (np.tanh(each.first_answer), each.features))]
        )
        own = np.vstack([own[: -len(later)], later], dtype=np.float32)
    return np.asarray(own.T)


def jam_dbm(view: JamView, action: Array) -> Array:
    """As `Actor.jam` returns it, from (lanes, spans) actions."""
    unit_mw = np.stack([span.unit_mw[view.number] for span in view.public.once_a_slot(_spans, view)], axis=1)
    power_dbm = relative_jam_dbm(action.clip(-1, 1), unit_mw, view.scenario)
    return power_dbm[:, 0] if unit_mw.shape[1] == 1 else power_dbm


def require_wardens(network: Network) -> None:
    if not (network.wardens and network.helpers):
        raise InputError("topology: with no warden, or no relay or jammer, there is nothing to learn. Add one.")


def _spans(_: PublicView, view: JamView) -> list[Span]:
    return jam_spans(view)


def _bidding(public: PublicView, view: BidView) -> Array:
    network = public.network
    rows = np.zeros((network.helpers, len(public.once_a_layout(_names)), public.lanes), np.float32)
    if network.holds_election and network.flow:
        rows[:, _FIRST_BID_ROW:_FIRST_JAM_ROW] = joined(*bid_features(view))
    return rows


def _jamming(public: PublicView, view: JamView) -> Array:
    rows = public.once_a_slot(_bidding, view).copy()
    rows[:, 0] = 1
    rows[:, 1] = (public.network.every_helper[:, None] == view._routes.relays.reshape(-1, public.lanes)).any(axis=1)
    for number, span in enumerate(public.once_a_slot(_spans, view)):
        rows[:, _FIRST_JAM_ROW + number * len(JAM_FEATURES) :][:, : len(JAM_FEATURES)] = span.features
    return np.asarray(rows)


def _names(public: PublicView) -> tuple[str, ...]:
    return observation_names(public.network)


class FunctionActor(Actor):
    """The policy of a function that was trained in `RelayEnv` or `RelayVectorEnv`.

    Args:
        act: from (n, features) observations to (n, actions). It must give the same for the same observation.
        observe: the environment's, if it was given one.
    """

    remembers = False

    def __init__(self, act: Callable[[Array], Array], observe: Observe | None = None) -> None:
        self._act, self._observe, self.wraps = act, observe, (act,)

    def __deepcopy__(self, memo: object) -> "FunctionActor":
        return self  # It keeps no state, and a trained model is costly to copy.

    def prepare(self, network: Network) -> None:
        require_wardens(network)

    def bid(self, view: BidView) -> Array:
        return self._action(view)[:, 0]

    def jam(self, view: JamView) -> Array:
        return jam_dbm(view, self._action(view))

    def _action(self, view: BidView) -> Array:
        action = np.asarray(self._act(observation(view, self._observe).copy()), float)
        shape = view.lanes, len(spans_of(view.public.network))
        if action.size != shape[0] * shape[1]:
            raise PartError(f"act must return the shape {shape} in this scenario, and gave {action.shape}.")
        if np.isnan(action).any():
            raise PartError("act returned NaN.")
        return action.reshape(shape)
