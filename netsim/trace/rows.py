"""Turns the engine's record of a slot into the rows of each table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from netsim.arrays import Array
from netsim.channel.picking import pick_rows
from netsim.engine.record import SlotRecord
from netsim.physics.units import to_db
from netsim.trace.columns import KEYS, TABLES


@dataclass(frozen=True)
class Named:
    """A column of words, given by their numbers."""

    number: Any
    words: Sequence[str]


Columns = dict[str, Any]  # Values broadcast to (rows a slot, lanes).
_HOP = np.array([[1], [2]], np.int8)
_KEPT = "kept"  # Not a column: which of the rows exist.
_LOG_OWNERS = {"slots": "slot", "hops": "hop", "relays": "relay"}


def rows_of(record: SlotRecord, table: str, lanes: Array | None = None, every_position: bool = False) -> pa.Table:
    """One table's rows for a record; `lanes` says which lanes are wanted."""
    if table == "positions" and not (every_position or record.network.moves):
        lanes = (record.slot == 0) & (True if lanes is None else lanes)
    columns = _BUILDERS[table](record)
    kept = columns.pop(_KEPT, True) & (True if lanes is None else lanes)
    columns = {"replication": record.replication.astype(np.int32), "slot": record.slot.astype(np.int32), **columns}
    shape = np.broadcast_shapes((1, 1), *(np.shape(_numbers(values)) for values in columns.values()))
    columns |= _logged(record, table, shape)
    any_kept = np.any(kept)
    chosen = slice(None) if np.all(kept) or not any_kept else np.flatnonzero(np.broadcast_to(kept, shape).T)

    def column(values: Any) -> pa.Array:
        numbers = np.asarray(_numbers(values))
        # Results are recomputed from slots and hops; in the other tables single precision halves the size.
        single = numbers.dtype.kind == "f" and table not in ("slots", "hops", "transmissions", "positions")
        kind = np.int16 if isinstance(values, Named) else np.float32 if single else numbers.dtype
        flat = np.broadcast_to(numbers, shape).T[: None if any_kept else 0].astype(kind, order="C").ravel()[chosen]
        if isinstance(values, Named):
            return pa.DictionaryArray.from_arrays(flat, pa.array(values.words, pa.string()), safe=False)
        return pa.array(flat)

    return pa.table({name: column(values) for name, values in columns.items()})


def _numbers(values: Any) -> Any:
    return values.number if isinstance(values, Named) else values


def _logged(record: SlotRecord, table: str, shape: tuple[int, ...]) -> Columns:
    columns: Columns = {}
    for entry in record.logged:
        if entry.owner == _LOG_OWNERS.get(table):
            name = f"log_{entry.name}" if entry.name in (*KEYS, *TABLES[table][1]) else entry.name
            columns.setdefault(name, np.full(shape, np.nan))[entry.number - (table == "hops")] = entry.values
    return columns


def _node(record: SlotRecord, number: Any) -> Named:
    names = [*record.network.names, ""]
    return Named(np.where(number < 0, len(names) - 1, number), names)


def _slots(record: SlotRecord) -> Columns:
    alarm = record.alarm.any(axis=1) & record.judged
    return {
        "active": record.active,
        "forwarder": _node(record, record.forwarder),
        "delivered": record.delivered,
        "outage": record.outage,
        "rate_bps_hz": record.rate,
        "offered_rate_bps_hz": record.offered_rate,
        "dropped": record.sent[:, 0] & record.state.receptions[0].decodable & ~record.sent[:, 1],
        "exposed": record.exposed,
        "jamming_power_mw": record.total_jam_mw,
        "judged": record.judged,
        "detected": alarm & record.active,
        "false_alarm": alarm & ~record.active,
    }


def _senders(record: SlotRecord) -> Array:
    return np.stack([np.full_like(record.forwarder, record.network.source), record.forwarder])


def _receivers(record: SlotRecord) -> Array:
    return np.stack([record.forwarder, np.full_like(record.forwarder, record.network.destination)])


def _hops(record: SlotRecord) -> Columns:
    network, state, sinr_db = record.network, record.state, to_db(record.sinr.T)
    wardens = network.names[network.first_warden :]
    groups = ["+".join(wardens[warden] for warden in group if warden >= 0) for group in network.groups.tolist()]

    def both(parts: Sequence[object], name: str) -> Array:
        return np.stack([getattr(part, name) for part in parts]) if parts else np.full(sinr_db.shape, np.nan)

    return {
        "hop": _HOP,
        "sender": _node(record, _senders(record)),
        "receiver": _node(record, _receivers(record)),
        "sent": record.sent.T,
        "budget_dbm": to_db(record.budget_mw.T),
        "true_budget_dbm": to_db(record.true_budget_mw.T),
        "bound_by": Named(state.cover.limits.group, groups or [""]),
        "power_dbm": to_db(record.power_mw.T),
        "signal_dbm": to_db(both(state.receptions, "signal_mw")),
        "interference_dbm": to_db(both(state.receptions, "interference_mw")),
        "noise_dbm": to_db(np.stack([np.broadcast_to(hop.noise_mw, len(record.slot)) for hop in state.receptions])),
        "sinr_db": sinr_db,
        "margin_db": sinr_db - to_db(network.sinr_threshold),
        "decoded": record.sent.T & both(state.receptions, "decodable"),
        "score": both(state.judgements, "score"),
        "threshold": both(state.judgements, "threshold"),
        "alarm": record.alarm.T,
    }


def _relays(record: SlotRecord) -> Columns:
    network, state = record.network, record.state
    number, planned_mw = np.arange(network.helpers)[:, None], state.plan.by_helper(network.helpers)
    forwards = number == record.forwarder
    return {
        "relay": _node(record, number),
        "role": Named(state.available * (1 + (planned_mw > 0) + 2 * forwards), ["off", "idle", "jammer", "forwarder"]),
        "bid": np.concatenate([state.bids, np.full_like(planned_mw[network.relays :], np.nan)]),
        "gain_from_source_db": to_db(state.sensing.from_source),
        "gain_to_destination_db": to_db(state.sensing.to_destination),
        "gain_to_forwarder_db": np.where(forwards, np.nan, to_db(state.sensing.to_forwarder)),
        "planned_jam_dbm": to_db(planned_mw),
        "sent_jam_dbm": to_db(record.jam_mw.T),
        "trust": state.trust,
    }


def _transmissions(record: SlotRecord) -> Columns:
    state, senders = record.state, _senders(record)
    hop = _HOP.repeat(1 + len(state.jamming.jammer), axis=0)
    power_mw = np.vstack(
        [
            rows
            for index in range(2)
            for rows in (state.power_mw[index] * state.sent[index], state.receptions[index].jam_mw)
        ]
    )
    radio = record.network.scenario.radio
    start_s = record.slot * radio.slot_period_s + (hop - 1) * radio.hop_duration_s
    return {
        "hop": hop,
        "transmitter": _node(record, np.vstack([senders[0], state.jamming.jammer, senders[1], state.jamming.jammer])),
        "kind": Named(np.arange(len(hop))[:, None] % (len(hop) // 2) > 0, ["data", "jamming"]),
        "power_dbm": to_db(power_mw),
        "start_s": start_s,
        "end_s": start_s + radio.hop_duration_s,
        _KEPT: power_mw > 0,
    }


def _links(record: SlotRecord) -> Columns:
    network, state, lanes = record.network, record.state, len(record.slot)
    transmitter = np.vstack([_senders(record).clip(0), state.jamming.jammer])[:, None]
    wardens = np.arange(network.first_warden, len(network.names))[:, None].repeat(lanes, axis=1)
    receiver = np.vstack([_receivers(record).clip(0), wardens])
    kept = np.vstack([np.ones(lanes, bool), state.has_forwarder, state.jamming.jam_mw > 0])[:, None].repeat(
        len(receiver), axis=1
    )
    kept[0, 1] = kept[1, 0] = False  # The source does not reach D, and the forwarder does not listen to itself.
    kept[:, 0] &= state.has_forwarder
    layout = state.links.layout
    to_wardens = pick_rows(layout.to_wardens, transmitter[:, 0]) * network.warden_noise_mw
    mean_gain = np.concatenate([layout.mean_gain(transmitter, receiver[:2]), to_wardens], axis=1).reshape(-1, lanes)
    transmitter, receiver = (
        nodes.reshape(-1, lanes)
        for nodes in np.broadcast_arrays(transmitter.astype(np.int16), receiver.astype(np.int16))
    )
    return {
        "transmitter": Named(transmitter, network.names),
        "receiver": Named(receiver, network.names),
        "mean_gain_db": to_db(mean_gain),
        "fading_db": to_db(state.links.fade(transmitter, receiver)),
        _KEPT: kept.reshape(-1, lanes),
    }


def _wardens(record: SlotRecord) -> Columns:
    network, state, hops = record.network, record.state, []
    for index in range(2):
        listening, group = state.watch.everyone(index + 1)
        used = state.judgements[index].heard.warden.T if state.judgements else group.warden[:0]
        hops.append(
            {
                "engaged": group.engaged,
                "listening": (group.warden[:, None] == used).any(axis=1),
                "energy": listening.energy(state.power_mw[index] * state.sent[index]),
                "energy_if_silent": listening.energy(np.zeros(1)),
                "mean_energy_h0": network.budget.hearing.mean(listening.mean_jamming),
                "mean_signal": listening.mean_sender_gain * state.power_mw[index],
            }
        )
    return {
        "hop": _HOP.repeat(network.wardens, axis=0),
        "warden": _node(record, np.tile(np.arange(network.first_warden, len(network.names)), 2)[:, None]),
        **{name: np.concatenate([hop[name] for hop in hops]) for name in hops[0]},
    }


def _positions(record: SlotRecord) -> Columns:
    positions = record.state.links.layout.positions
    return {
        "node": _node(record, np.arange(len(positions))[:, None]),
        **{f"{axis}_m": positions[:, index] for index, axis in enumerate("xyz")},
    }


_BUILDERS = {
    "slots": _slots,
    "hops": _hops,
    "relays": _relays,
    "transmissions": _transmissions,
    "links": _links,
    "wardens": _wardens,
    "positions": _positions,
}
