"""The tables of a trace. Every table starts with `replication` and `slot`; the docs are made from this."""

from netsim.channel.air import Kind
from netsim.engine.messages import OFFENCES
from netsim.engine.queue import Event
from netsim.scenario import Scenario

KEYS = ("replication", "slot")
TABLES: dict[str, tuple[str, dict[str, str]]] = {
    "slots": (
        "One row a slot. With several flows, rates are their sums, and a flag is true if it is for any flow.",
        {
            "active": "The source had a message.",
            "route": "Such as S > R3 > D; empty if there was none, or there are several flows.",
            "forwarder": "The relay of a route with just one; else empty.",
            "delivered": "The message reached the destination.",
            "outage": "The slot was active, and its message did not arrive.",
            "rate_bps_hz": "The rate delivered; 0 in idle slots and in outage.",
            "offered_rate_bps_hz": "The rate that the slot would carry if it were active.",
            "dropped": "A relay decoded the message, and kept it.",
            "exposed": "A power was above the budget for the jamming really sent.",
            "jamming_power_mw": "The jammers' total, averaged over the hops.",
            "judged": "The wardens' decisions count. False inside a window, and where only some flows are active.",
            "detected": "The slot was active and judged, and the wardens said so on any hop.",
            "false_alarm": "The slot was idle and judged, and the wardens said sent on any hop.",
        },
    ),
    "flows": (
        "One row for each flow. There is no such table with only one.",
        {
            "flow": "From 1.",
            "active": "Its source had a message.",
            "route": "Such as S2 > R3 > D2; empty if it had none.",
            "forwarder": "The relay of a route with just one; else empty.",
            "delivered": "Its message reached its destination.",
            "outage": "It was active, and its message did not arrive.",
            "rate_bps_hz": "The rate delivered; 0 when idle and in outage.",
            "offered_rate_bps_hz": "The rate that it would carry if it were active.",
            "dropped": "A relay decoded its message, and kept it.",
        },
    ),
    "hops": (
        "One row for each hop of each route. Where `sent` is false, powers and SINRs are what they would have been.",
        {
            "flow": "From 1.",
            "hop": "From 1.",
            "sender": "The source, or a relay.",
            "receiver": "A relay, or the destination.",
            "sent": "The sender transmitted.",
            "budget_dbm": "The covert budget under the plan, with the cap and the back-off.",
            "backoff_db": "How far that lies below the calculated budget.",
            "true_budget_dbm": "The same for the jamming really sent.",
            "bound_by": "The group of wardens that allows the least power, such as W1+W4.",
            "power_dbm": "The power at which the sender sends, if it does.",
            "signal_dbm": "What arrives of it at the receiver.",
            "interference_dbm": "All else that arrives there, as if every other flow sent; -inf if there is none.",
            "noise_dbm": "The receiver's noise in this hop, with any impulses.",
            "sinr_db": "Signal over noise and interference.",
            "margin_db": "The SINR less the decoding threshold.",
            "decoded": "The sender transmitted, and the receiver decoded it.",
            "score": "The wardens' score, which is the same for every flow.",
            "score_if_silent": "The score without the signals of this slot, and of its window. The rest is unchanged.",
            "threshold": "What the score is compared with.",
            "alarm": "The wardens' decision: the score was above the threshold.",
        },
    ),
    "relays": (
        "One row for each helper.",
        {
            "relay": "Its name.",
            "role": "forwarder, jammer, idle, or off when it is switched off or shut out.",
            "bid": "Its bid, or its highest for any flow; NaN if it made none, and infinite for a liar.",
            "gain_from_source_db": "In its view, which may be late or noisy. NaN with several flows.",
            "gain_to_destination_db": "In its view, which may be late or noisy. NaN with several flows.",
            "gain_to_forwarder_db": "In its view when it jams; NaN for the forwarder, or if there is not just one.",
            "planned_jam_dbm": "Its jamming power in the plan, in its loudest hop; -inf if none.",
            "sent_jam_dbm": "What it really jammed at, before any redraw.",
            "lied": "It announced a false bid.",
            "trust": "Its trust when the slot began; 1 if no score is kept.",
            "blamed_for": "What last cost it trust: dropping, lying or not jamming; else empty.",
        },
    ),
    "announcements": (
        "One row for each helper that announced jamming in a round. There is no such table with only one round.",
        {
            "round": "From 1. The last is the plan.",
            "relay": "Its name.",
            "hop": "From 1.",
            "power_dbm": "As announced, under its own cap.",
        },
    ),
    "transmissions": (
        "What was on the air: one row for each node that transmitted in a hop.",
        {
            "hop": "From 1; 0 for the gap after the slot's last hop.",
            "transmitter": "Its name.",
            "kind": "data for the signal, jamming for all cover, or other for what a process sent.",
            "power_dbm": "The power really sent.",
            "start_s": "From the start of the replication.",
            "end_s": "The end of the hop, or earlier for what a process sent.",
        },
    ),
    "links": (
        "One row for each link from a sender, or from a node on the air, to a node that listens to it.",
        {
            "transmitter": "Its name.",
            "receiver": "A relay of the route, the destination or a warden.",
            "mean_gain_db": "Path loss and shadowing, as a gain.",
            "fading_db": "What fading adds to it, in every hop.",
        },
    ),
    "wardens": (
        "One row for each warden and hop. Energies are in units of the warden's noise.",
        {
            "hop": "From 1.",
            "warden": "Its name.",
            "engaged": "It is in the group that binds the egc budget.",
            "listening": "The strategy got its measurement.",
            "scored": "The score rests on that measurement: a slight change in it would have changed the score.",
            "energy": "What it measured.",
            "energy_if_silent": "What it would have measured without the signal, under the same fading and noise.",
            "mean_energy_h0": "What it expects when the sender is silent.",
            "mean_signal": "What it expects the senders to add.",
        },
    ),
    "positions": (
        "One row for each node: at slot 0 if no node moves, and else in every slot. A warden's is its true position.",
        {"node": "Its name.", "x_m": "Metres.", "y_m": "Metres.", "z_m": "Metres."},
    ),
    "messages": (
        "One row for each thing that befalls a queued message in a slot. There is no such table without traffic.",
        {
            "flow": "From 1.",
            "message": "Its number within its flow and replication, from 0.",
            "event": "arrived or dropped, as the slot begins; then retry after an outage, sent in part, or delivered.",
            "arrival_s": "When it reached the source, from the start of the replication.",
            "bits": "Its length.",
            "sent_bits": "What got through in this slot.",
            "left_bits": "What is still to be sent.",
            "waited_s": "Since it arrived. When it is delivered, this is its latency.",
        },
    ),
    "processes": (
        "One row for each node that has a process of yours. There is no such table without one.",
        {
            "node": "Its name.",
            "on": "It took part in the slot: it was switched on, and not shut out.",
            "energy_j": "What it had radiated by the end of the slot, as if every planned signal were sent.",
        },
    ),
}
# All that these columns can hold.
WORDS = {
    "role": ["off", "idle", "jammer", "forwarder"],
    "kind": [kind.value for kind in Kind],
    "blamed_for": [
        " and ".join(name for bit, name in enumerate(OFFENCES) if bits >> bit & 1) for bits in range(2 ** len(OFFENCES))
    ],
    "event": [event.name.lower() for event in Event],
}
# Whose `log` adds columns to a table, and the column that says which of its rows.
LOGGED_BY = {
    "slots": ("slot", None),
    "hops": ("hop", "hop"),
    "relays": ("relay", "relay"),
    "processes": ("node", "node"),
}


def tables_of(scenario: Scenario) -> list[str]:
    needs = {
        "processes": scenario.processes,
        "messages": scenario.queues,
        "flows": len(scenario.flows) > 1,
        "announcements": scenario.control.rounds > 1,
    }
    return [table for table in TABLES if needs.get(table, True)]
