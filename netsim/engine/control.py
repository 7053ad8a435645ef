"""The control channel, on which bids and announcements cost nothing and no warden listens."""

from collections.abc import Sequence

from netsim.engine.medium import Medium
from netsim.network.backoff import Backoff
from netsim.network.cover import Cover
from netsim.network.plan import make_plan, steady_jamming
from netsim.network.powers import Powers
from netsim.processes.base import Events
from netsim.routing.base import Routing
from netsim.routing.view import RouteView, find_route


def control_channel(medium: Medium, routing: Routing, backoffs: Sequence[Backoff]) -> Events:
    """Make the route known, and then the plan, from which each sender works out its covert power."""
    network = medium.network
    while True:
        slot = yield from medium.slot_start
        bids = yield from medium.bids
        route = find_route(routing, RouteView(slot.sensing.public, slot.sensing.links, bids and bids.announced))
        medium.election.send(route)

        asked_dbm = yield from medium.announcements
        plan = make_plan(network, route, asked_dbm, slot.available, steady_jamming(network, slot.available))
        cover = Cover.of(network, plan, *slot.sensing.links.layout.to_wardens_at_worst)
        medium.agreement.send(Powers(plan, cover, slot.links, backoffs))
