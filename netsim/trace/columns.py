"""The tables of a trace. Every table starts with `replication` and `slot`; the docs are made from this."""

KEYS = ("replication", "slot")
TABLES: dict[str, tuple[str, dict[str, str]]] = {
    "slots": (
        "One row a slot.",
        {
            "active": "The source had a message.",
            "forwarder": "The relay that won; empty if none was available.",
            "delivered": "The message reached the destination.",
            "outage": "The slot was active, and its message did not arrive.",
            "rate_bps_hz": "The rate delivered; 0 in idle slots and in outage.",
            "offered_rate_bps_hz": "The rate that the slot would carry if it were active.",
            "exposed": "A power was above the budget for the jamming really sent.",
            "jamming_power_mw": "The jammers' total, averaged over the hops.",
            "judged": "The wardens' decisions count; false inside a message that they judge whole.",
            "detected": "The slot was active and judged, and the wardens said so on either hop.",
            "false_alarm": "The slot was idle and judged, and the wardens said sent on either hop.",
        },
    ),
    "hops": (
        "One row for each hop. Where `sent` is false, powers and SINRs are what they would have been.",
        {
            "hop": "1 or 2.",
            "sender": "The source, or the forwarder.",
            "receiver": "The forwarder, or the destination.",
            "sent": "The sender transmitted.",
            "budget_dbm": "The covert budget under the plan, with the cap and the back-off.",
            "true_budget_dbm": "The same for the jamming really sent.",
            "bound_by": "The group of wardens that allows the least power, such as W1+W4.",
            "power_dbm": "The power at which the sender sends, if it does.",
            "signal_dbm": "What arrives of it at the receiver.",
            "interference_dbm": "The jamming at the receiver; -inf if there is none.",
            "noise_dbm": "The receiver's noise.",
            "sinr_db": "Signal over noise and interference.",
            "margin_db": "The SINR less the decoding threshold.",
            "decoded": "The sender transmitted, and the receiver decoded it.",
            "score": "The wardens' score.",
            "threshold": "What the score is compared with.",
            "alarm": "The wardens' decision: the score was above the threshold.",
        },
    ),
    "relays": (
        "One row for each relay and dedicated jammer.",
        {
            "relay": "Its name.",
            "role": "forwarder, jammer, idle, or off when it takes no part.",
            "bid": "Its bid; NaN for a dedicated jammer.",
            "gain_from_source_db": "In its view.",
            "gain_to_destination_db": "In its view.",
            "gain_to_forwarder_db": "In its view when it jams; NaN for the forwarder.",
            "planned_jam_dbm": "Its jamming power in the plan; -inf if none.",
        },
    ),
    "transmissions": (
        "One row for each node that transmitted in a hop.",
        {
            "hop": "1 or 2.",
            "transmitter": "Its name.",
            "kind": "data or jamming.",
            "power_dbm": "The power really sent.",
            "start_s": "From the start of the replication.",
            "end_s": "One hop later.",
        },
    ),
    "links": (
        "One row for each link from the source, the forwarder or a jammer to a node that listens to it.",
        {
            "transmitter": "Its name.",
            "receiver": "The forwarder, the destination or a warden.",
            "mean_gain_db": "Path loss, as a gain.",
            "fading_db": "What fading adds to it, in both hops.",
        },
    ),
    "wardens": (
        "One row for each warden and hop. Energies are in units of the warden's noise.",
        {
            "hop": "1 or 2.",
            "warden": "Its name.",
            "engaged": "It is in the group that binds the egc budget.",
            "listening": "The strategy got its measurement.",
            "energy": "What it measured.",
            "energy_if_silent": "What it would have measured without the signal, under the same fading and noise.",
            "mean_energy_h0": "What it expects when the sender is silent.",
            "mean_signal": "What it expects the sender to add.",
        },
    ),
    "positions": (
        "One row for each node: at slot 0 if no node moves, and else in every slot.",
        {"node": "Its name.", "x_m": "Metres.", "y_m": "Metres.", "z_m": "Metres."},
    ),
}
