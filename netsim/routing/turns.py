"""Asks each flow's routing in turn, and checks what it returns."""

from collections.abc import Sequence

import numpy as np

from netsim.arrays import Array
from netsim.errors import PartError
from netsim.network.public import PublicView
from netsim.network.route import NO_RELAY, NO_ROUTE, Route, Routes
from netsim.numerics.picking import pick
from netsim.routing.base import Routing
from netsim.routing.view import RouteView


def find_routes(routings: Sequence[Routing], views: Sequence[RouteView]) -> Routes:
    """A relay forwards for one flow at most. In slot k, flow k mod F chooses first, and the rest follow round the ring."""
    network, lanes = views[0].network, views[0].lanes
    if len(views) == 1 or network.hops == 1:
        return Routes(tuple(map(_find_route, routings, views)))
    first, available = views[0].slot % len(views), views[0]._available
    relays = np.full((len(views), network.hops - 1, lanes), NO_RELAY)
    exists = np.zeros((len(views), lanes), bool)
    # Lanes may be in different slots, so the ring is gone round twice, and each lane takes one turn of each flow.
    for wrapped in (False, True):
        for flow, (routing, view) in enumerate(zip(routings, views, strict=True)):
            if (asked := (flow < first) == wrapped).any():
                route = _find_route(routing, view._in_turn(available, asked))
                relays[flow] = np.where(asked, route.relays, relays[flow])
                exists[flow] = np.where(asked, route.used[0], exists[flow])
                place, lane = np.nonzero((route.relays >= 0) & asked)
                available = available.copy()
                available[route.relays[place, lane], lane] = False
    return Routes(tuple(map(Route.through, network.flows, relays, exists)))


def _find_route(routing: Routing, view: RouteView) -> Route:
    given, memo = np.asarray(routing.route(view)), view._layout_memo
    if given.flags.writeable or not given.flags.owndata:
        return _checked_route(given, view, f"{type(routing).__name__}.route")
    # A routing that keeps its answer for a whole layout gets it checked once.
    if memo.get(_find_route, (None,))[0] is not given:
        memo[_find_route] = given, _checked_route(given, view, f"{type(routing).__name__}.route")
    route: Route = memo[_find_route][1]
    return route


def _checked_route(given: Array, view: RouteView, name: str) -> Route:
    network = view.network
    available = view._available
    shape = view.lanes, view.network.hops - 1
    if given.shape != shape or (given.size and given.dtype.kind not in "iu"):
        raise PartError(
            f"{name} returned {given.dtype} of shape {given.shape}; expected whole numbers of shape {shape}."
        )
    relays = np.array(given.T, np.int64, order="C")
    exists = available[network.source] & available[network.destination]
    lowest, highest = relays.min(initial=0), relays.max(initial=-1)
    if lowest < NO_ROUTE or highest >= network.relays:
        known = network.relays <= highest < len(network.names)
        what = (
            f"the {network.kinds[highest]} {network.names[highest]}"
            if known
            else f"number {lowest if lowest < NO_ROUTE else highest}"
        )
        raise PartError(
            f"{name} passes through {what}. Only relays forward, and they are numbered below {network.relays}."
        )
    if lowest < 0:
        exists = exists & (relays != NO_ROUTE).all(axis=0)
        relays = np.take_along_axis(relays, np.argsort(relays < 0, axis=0, kind="stable"), axis=0)
    if len(relays) > 1:
        in_order = np.sort(relays, axis=0)
        if ((in_order[1:] == in_order[:-1]) & (in_order[1:] >= 0)).any():
            raise PartError(f"{name} passes one relay twice. Take the loop out.")
    if highest >= 0 and not view.once_a_layout(_all_available):
        exists = exists & (pick(available, relays.clip(0)) | (relays < 0)).all(axis=0)
    return Route.through(network, relays, exists)


def _all_available(view: PublicView) -> bool:
    return bool(view.available.all())
