"""For each table of a trace, a function of its name that gives its columns for a record."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from netsim.arrays import Array, in_order_sum
from netsim.channel.air import Kind, Transmission
from netsim.engine.queue import EVENT_COLUMNS, Event
from netsim.engine.record import SlotRecord
from netsim.network.announced import Announced
from netsim.network.plan import Plan, once_each
from netsim.numerics.picking import pick_rows
from netsim.numerics.units import to_db
from netsim.trace.columns import WORDS

Columns = dict[str, Any]  # Values broadcast to (rows a slot, lanes).
KEPT = "kept"  # Not a column: which of the rows exist.


@dataclass(frozen=True)
class Named:
    """A column of words, given by their numbers."""

    number: Any
    words: Sequence[str]
    index_type: type = np.int16


def slots(record: SlotRecord) -> Columns:
    alarm, nobody = record.alarm.any(axis=1) & record.judged, np.full(len(record.slot), -1)
    whole = (
        _fate(record)
        if record.network.flow
        else {
            "active": record.active,
            "route": _node(record, nobody),
            "forwarder": _node(record, nobody),
            "delivered": record.delivered,
            "outage": record.outage,
            "rate_bps_hz": record.rate,
            "offered_rate_bps_hz": record.offered_rate,
            "dropped": _dropped(record).any(axis=0),
        }
    )
    return {
        **whole,
        "exposed": record.exposed,
        "jamming_power_mw": record.total_jam_mw,
        "judged": record.judged,
        "detected": alarm & record.active,
        "false_alarm": alarm & ~record.active,
    }


def flows(record: SlotRecord) -> Columns:
    return {"flow": _numbers(len(record.network.sources)), **_fate(record)}


def _fate(record: SlotRecord) -> Columns:
    """With a row for each flow."""
    active, delivered = record._activity.by_flow, record._delivered
    return {
        "active": active,
        "route": _routes(record),
        "forwarder": _node(record, _only_relay(record._routes.relays)),
        "delivered": delivered,
        "outage": active & ~delivered,
        "rate_bps_hz": record._offered_rates * delivered,
        "offered_rate_bps_hz": record._offered_rates,
        "dropped": _dropped(record),
    }


def _dropped(record: SlotRecord) -> Array:
    decoded, sent = (np.stack([getattr(hop, name) for hop in record._hops]) for name in ("decoded", "sent"))
    return np.asarray((decoded[:-1] & (record._routes.relays >= 0) & ~sent[1:]).any(axis=0))


def hops(record: SlotRecord) -> Columns:
    network = record.network
    routes = record._routes
    powers = record._conduct.agreement
    sinr_db = to_db(record._sinr)
    names = network.names[network.first_warden :]
    receptions = [hop.reception for hop in record._hops]
    groups = ["+".join(names[warden] for warden in group if warden >= 0) for group in network.groups.tolist()]

    def rows(by_hop: Iterable[Any]) -> Array:
        return _flow_by_flow(record, by_hop)

    def each(parts: Sequence[object], name: str) -> Array:
        return rows([getattr(part, name) for part in parts] or [np.nan] * network.hops)

    return {
        "flow": rows([_numbers(len(routes.flows))] * network.hops),
        "hop": rows(_numbers(network.hops)),
        "sender": _node(record, rows(routes.senders)),
        "receiver": _node(record, rows(routes.receivers)),
        "sent": each(record._hops, "sent"),
        "budget_dbm": to_db(rows(powers.plan.by_flow(powers.budget_mw))),
        "backoff_db": rows(record.backoff_db.T),
        "true_budget_dbm": to_db(rows(powers.plan.by_flow(powers.budget_under_mw(record._conduct.cover)))),
        "bound_by": Named(rows(powers.cover.limits.group), groups or [""]),
        "power_dbm": to_db(rows(powers.plan.by_flow(powers.sent_mw))),
        "signal_dbm": to_db(each(receptions, "signal_mw")),
        "interference_dbm": to_db(rows(at.interference_mw + at.crosstalk_mw for at in receptions)),
        "noise_dbm": to_db(each(receptions, "noise_mw")),
        "sinr_db": rows(sinr_db),
        "margin_db": rows(sinr_db) - to_db(network.sinr_threshold),
        "decoded": each(record._hops, "decoded"),
        "score": each(record._judgements, "score"),
        "score_if_silent": each([each.reasons for each in record._judgements if each.reasons], "silent_score"),
        "threshold": each(record._judgements, "threshold"),
        "alarm": rows(record.alarm.T),
        KEPT: rows(routes.used_by_flow),
    }


def relays(record: SlotRecord) -> Columns:
    network, conduct, routes = record.network, record._conduct, record._routes
    number, sensing, lanes = network.every_helper, conduct.slot.sensing, len(record.slot)

    def loudest_mw(plan: Plan) -> Array:
        return np.asarray(np.max(once_each(lambda hop: hop.by_node(network.helpers), plan.jamming), axis=0))

    planned_mw = loudest_mw(conduct.agreement.plan)
    forwards = (number[:, None] == routes.relays.reshape(-1, lanes)).any(axis=1)
    role = record.available.T[: network.helpers] * np.where(forwards, 3, 1 + (planned_mw > 0))
    bids, from_source_db, to_destination_db, to_forwarder_db = np.full((4, *planned_mw.shape), np.nan)
    lied = np.zeros(planned_mw.shape, bool)
    if record._bids:
        lied[: network.relays] = (record._bids.announced != record._bids.honest).any(axis=0)
        bids[: network.relays] = record._bids.announced.max(axis=0)
        bids[role == 0] = np.nan
    if network.flow:
        ends = network.source, network.destination, routes.receivers[0]
        from_source_db, to_destination_db, to_first_db = (to_db(sensing.helpers_to(end)) for end in ends)
        to_forwarder_db = np.where(forwards | (_only_relay(routes.relays) < 0), np.nan, to_first_db)
    return {
        "relay": _node(record, number),
        "role": Named(role, WORDS["role"]),
        "bid": bids,
        "gain_from_source_db": from_source_db,
        "gain_to_destination_db": to_destination_db,
        "gain_to_forwarder_db": to_forwarder_db,
        "planned_jam_dbm": to_db(planned_mw),
        "sent_jam_dbm": to_db(planned_mw if conduct.plan is conduct.agreement.plan else loudest_mw(conduct.plan)),
        "lied": lied & (role > 0),
        "trust": record.trust.T,
        "blamed_for": Named(conduct.slot.blame, WORDS["blamed_for"]),
    }


def announcements(record: SlotRecord) -> Columns:
    public, routes = record._conduct.slot.sensing.public, record._routes
    power_mw = np.stack([Announced(public, routes, 0, asked_dbm).power_mw for asked_dbm in record._announcements])
    round_index, helper, hop = np.indices(power_mw.swapaxes(1, 2).shape[:3]).reshape(3, -1, 1)
    rows_mw = power_mw.swapaxes(1, 2).reshape(-1, public.lanes)
    return {
        "round": (round_index + 1).astype(np.int8),
        "relay": _node(record, helper),
        "hop": (hop + 1).astype(np.int8),
        "power_dbm": to_db(rows_mw),
        KEPT: rows_mw > 0,
    }


def transmissions(record: SlotRecord) -> Columns:
    network, start_s, kinds = record.network, record._conduct.slot.start_s, list(Kind)
    spans = [(hop.air.hop, hop.air.start_s, hop.air.end_s, hop.air.transmissions) for hop in record._hops]
    if network.slot_interval_s > network.hops * network.scenario.radio.hop_duration_s * (1 + 1e-6):
        spans.append((0, spans[-1][2], start_s + network.slot_interval_s, record._others))
    on_air = [
        (hop, max(each.start_s, begins_s) - start_s, min(each.end_s, ends_s) - start_s, each)
        for hop, begins_s, ends_s, during in spans
        for each in sorted(during, key=lambda each: kinds.index(each.kind))
        if each.end_s > begins_s
    ]
    hop, from_s, to_s, sent = zip(*on_air, strict=True)
    power_mw = np.vstack([each.sent_mw for each in sent])
    slot_start_s = record.slot * network.slot_interval_s

    def by_row(values: Sequence[Any]) -> Array:
        return np.repeat(values, [len(each.power_mw) for each in sent])[:, None]

    return {
        "hop": by_row(hop).astype(np.int8),
        "transmitter": _node(record, np.vstack([_rows_of_nodes(each) for each in sent])),
        "kind": Named(by_row([kinds.index(each.kind) for each in sent]), WORDS["kind"]),
        "power_dbm": to_db(power_mw),
        "start_s": slot_start_s + by_row(from_s),
        "end_s": slot_start_s + by_row(to_s),
        KEPT: power_mw > 0,
    }


def links(record: SlotRecord) -> Columns:
    network = record.network
    routes = record._routes
    true = record._conduct.slot.links
    lanes = len(record.slot)
    # Which hops' receivers each node is heard by: (nodes, hops, lanes). Wardens hear all of those nodes.
    heard_in = np.zeros((len(network.names), network.hops, lanes), bool)
    for index, hop in enumerate(record._hops):
        for each in hop.air.transmissions:
            on_air = routes.used_by_flow[index] if each.kind is Kind.SIGNAL else each.power_mw > 0
            for node, row in zip(_rows_of_nodes(each), on_air, strict=True):
                heard_in[node, index, np.arange(lanes)] |= row
    on_air = np.asarray(heard_in.any(axis=1))
    transmitter = np.argsort(~on_air, axis=0, kind="stable")[: on_air.sum(axis=0).max()]
    wardens = np.arange(network.first_warden, len(network.names))[:, None].repeat(lanes, axis=1)
    listens = _flow_by_flow(record, routes.used_by_flow)
    receivers = _flow_by_flow(record, routes.receivers)
    heard_by = np.tile(heard_in, (1, len(routes.flows), 1)) & listens
    for row in range(1, len(receivers) if len({*network.destinations}) < len(routes.flows) else 0):
        heard_by[:, row] &= ~(heard_by[:, :row] & (receivers[:row] == receivers[row])).any(axis=1)  # Listed once.
    receiver = np.vstack([receivers, wardens])
    kept = np.concatenate([heard_by, on_air[:, None].repeat(network.wardens, axis=1)], axis=1)
    ends = [nodes.reshape(-1, lanes) for nodes in np.broadcast_arrays(transmitter[:, None], receiver)]
    return {
        "transmitter": Named(ends[0], network.names),
        "receiver": Named(ends[1], network.names),
        "mean_gain_db": to_db(true.layout.mean_gain(*ends)),
        "fading_db": to_db(true.fade(*ends)),
        KEPT: pick_rows(kept, transmitter).reshape(-1, lanes),
    }


def wardens(record: SlotRecord) -> Columns:
    network, by_hop = record.network, []
    for index, hop in enumerate(record._hops):
        group = record._conduct.fusion.everyone(index + 1)
        radiometers = group.radiometers(index + 1)
        listening = record._judgements[index].heard.warden.T if record._judgements else group.warden[:0]
        reasons = record._judgements[index].reasons if record._judgements else None
        is_listener = group.warden[:, None] == listening
        by_hop.append(
            {
                "engaged": group.engaged,
                "listening": is_listener.any(axis=1),
                "scored": (is_listener & (reasons.scored if reasons else True)).any(axis=1),
                "energy": hop.air.energy(radiometers),
                "energy_if_silent": hop.air.without_signals().energy(radiometers),
                "mean_energy_h0": network.energy_model.mean(group.mean_jamming(index + 1)),
                "mean_signal": in_order_sum(group.mean_signal(index + 1, record._conduct.agreement.sent_mw)),
            }
        )
    return {
        "hop": _numbers(network.hops).repeat(network.wardens, axis=0),
        "warden": _node(record, np.tile(np.arange(network.first_warden, len(network.names)), network.hops)[:, None]),
        **{name: np.concatenate([hop[name] for hop in by_hop]) for name in by_hop[0]},
        KEPT: record._routes.used.repeat(network.wardens, axis=0),
    }


def positions(record: SlotRecord) -> Columns:
    places = record.positions_m.transpose(1, 2, 0)
    return {
        "node": _node(record, np.arange(len(places))[:, None]),
        **{f"{axis}_m": places[:, index] for index, axis in enumerate("xyz")},
        KEPT: record._present,
    }


def messages(record: SlotRecord) -> Columns:
    network, lanes = record.network, len(record.slot)
    names = *EVENT_COLUMNS, "flow"
    parts = [(flow, part) for flow, own in record._queued.items() for part in own.events]
    events = np.concatenate(
        [np.zeros((0, len(names))), *(np.column_stack([part, np.full(len(part), flow)]) for flow, part in parts)]
    )
    events = events[np.argsort(events[:, 0], kind="stable")]
    lane = events[:, 0].astype(np.int64)
    row = np.arange(len(lane)) - np.searchsorted(lane, lane)
    table = np.zeros((len(names), row.max(initial=0) + 1, lanes))
    kept = np.zeros((row.max(initial=0) + 1, lanes), bool)
    table[:, row, lane], kept[row, lane] = events.T, True
    columns = dict(zip(names, table, strict=True))
    on_air_s = (columns["event"] >= Event.RETRY) * network.hops * network.scenario.radio.hop_duration_s
    return {
        "flow": columns["flow"].astype(np.int8),
        "message": columns["message"].astype(np.int64),
        "event": Named(columns["event"], WORDS["event"]),
        "arrival_s": columns["arrival_ns"] / 1e9,
        **{name: columns[name] for name in ("bits", "sent_bits", "left_bits")},
        "waited_s": (np.rint((record.slot * network.slot_interval_s + on_air_s) * 1e9) - columns["arrival_ns"]) / 1e9,
        KEPT: kept,
    }


def processes(record: SlotRecord) -> Columns:
    nodes = np.array(list(record._setup.processes), int)
    return {
        "node": _node(record, nodes[:, None]),
        "on": record.available.T[nodes],
        "energy_j": np.zeros((0, 1)) if record._energy_j is None else record._energy_j,
        KEPT: record._present[nodes],
    }


def _node(record: SlotRecord, number: Any) -> Named:
    names = [*record.network.names, ""]
    return Named(np.where(number < 0, len(names) - 1, number), names)


def _only_relay(relays: Array) -> Array:
    return np.where((relays >= 0).sum(axis=0) == 1, relays.max(axis=0, initial=-1), -1)


def _routes(record: SlotRecord) -> Named:
    network = record.network
    relays = record._routes.relays
    exists = record._routes.used_by_flow[0]
    kind = exists * _numbers(len(exists)).astype(np.int64)
    for relay in relays:
        kind = np.unique(kind * (network.relays + 1) + relay + 1, return_inverse=True)[1]
    _, places, kind = np.unique(kind, return_index=True, return_inverse=True)
    paths = (
        [network.sources[flow], *relays[:, flow, lane][relays[:, flow, lane] >= 0], network.destinations[flow]]
        * int(exists[flow, lane])
        for flow, lane in zip(*np.unravel_index(places, exists.shape), strict=True)
    )
    return Named(kind, [" > ".join(network.names[node] for node in path) for path in paths], np.int32)


def _numbers(count: int) -> Array:
    return np.arange(1, count + 1, dtype=np.int8)[:, None]


def _flow_by_flow(record: SlotRecord, by_hop: Iterable[Any]) -> Array:
    """(flows * hops, lanes) from each hop's values, which broadcast to (flows, lanes)."""
    shape = len(record.network.sources), len(record.slot)
    return np.stack([np.broadcast_to(values, shape) for values in by_hop], axis=1).reshape(-1, shape[1])


def _rows_of_nodes(transmission: Transmission) -> Array:
    return np.broadcast_to(transmission.node, transmission.power_mw.shape)
