"""The control channel, on which bids and announcements cost nothing and no warden listens."""

from collections.abc import Sequence

from netsim.engine.medium import Medium
from netsim.network.backoff import Backoff
from netsim.network.cover import Cover
from netsim.network.plan import make_plan, steady_jamming
from netsim.network.powers import Powers
from netsim.network.sharing import share_out
from netsim.processes.base import Events
from netsim.routing.base import Routing
from netsim.routing.turns import find_routes
from netsim.routing.view import RouteView


def control_channel(medium: Medium, routings: Sequence[Routing], backoffs: Sequence[Backoff]) -> Events:
    """Make the routes known, and then the plan, from which each sender works out its covert power."""
    network = medium.network
    slot = yield from medium.slot_start
    bids = yield from medium.bids
    views = [
        RouteView(sensing.public, sensing.links, bids and bids.announced[flow])
        for flow, sensing in enumerate(slot.sensing.flows)
    ]
    medium.election.send(routes := find_routes(routings, views))

    *_, asked_dbm = yield from medium.announcements
    plan = make_plan(network, routes, asked_dbm, slot.available, steady_jamming(network, slot.available))
    cover = Cover.of(network, plan, *slot.sensing.links.layout.to_wardens_at_worst)
    medium.agreement.send(Powers(*share_out(plan, cover, slot.links), slot.links, backoffs))
