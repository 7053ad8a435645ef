"""Tells a slot's facts in words, phase by phase."""

import math

from netsim.trace.columns import KEYS, LOGGED_BY, TABLES
from netsim.trace.facts import Decision, Facts, Row, has_route
from netsim.trace.message_story import event_words
from netsim.trace.wording import listed, powers, told_apart

Phase = tuple[str, str]


def phases(facts: Facts) -> list[Phase]:
    if facts.has_several_flows:
        told = [(f"Flow {flow['flow']}", _flow(flow)) for flow in facts.flows]
    else:
        told = [("Source", "has a message." if facts.slot["active"] else "has nothing to send."), _route(facts)]
    told += [("Absent", _sentence([f"{name} is {why}" for name, why in facts.absent.items()])), *_earlier_rounds(facts)]
    told += [("Jam", _jamming(facts)), ("Others", _others(facts))]
    told += [("Traitors", _sentence([f"{name} {' and '.join(deeds)}" for name, deeds in facts.misdeeds.items()]))]
    told += [("Budget", _budget(facts, number)) for number in facts.numbers]
    for number in facts.numbers:
        told += [(f"Hop {number}", _reception(hop)) for hop in facts.where("hops", hop=number)]
        told += [("Wardens", _decision(facts, decision)) for decision in facts.decisions if decision.hop == number]
    of_flow = " of flow {flow}" * facts.has_several_flows
    events = [f"message {row['message']}{of_flow.format(**row)} {event_words(row)}" for row in facts.where("messages")]
    return [phase for phase in (*told, ("Queue", _sentence(events, ". Then ")), *_logged(facts)) if phase[1]]


def _sentence(parts: list[str], between: str = "; ") -> str:
    return f"{listed(parts, between)}." if parts else ""


def _flow(flow: Row) -> str:
    route = (
        f"Its route is {flow['route']}"
        if flow["route"]
        else "It has no route: the relays that it needs are taken or off"
    )
    return f"{'has a message' if flow['active'] else 'has nothing to send'}. {route}."


def _route(facts: Facts) -> Phase:
    slot = facts.slot
    if not has_route(slot):
        return "Route", "there is none: no relay is available, or a node that it needs is off."
    bidders = [row for row in facts.where("relays") if row["role"] != "off" and not math.isnan(row["bid"])]
    ranked = [] if {row["bid"] for row in bidders} <= {0, 1} else bidders  # Agreed or planned, not an auction.
    bids = listed(
        f"{row['relay']} " + ("outbids all" if row["bid"] == math.inf else f"{row['bid']:.3g}")
        for row in sorted(ranked, key=lambda row: -row["bid"])
    )
    chosen = f"{slot['forwarder']} forwards" if slot["forwarder"] else slot["route"]
    return "Bid" if bidders else "Route", f"{chosen}{bids and f' (bids: {bids})'}."


def _earlier_rounds(facts: Facts) -> list[Phase]:
    manifest, told = facts.manifest, []
    for number in range(1, manifest.scenario["control"]["rounds"] if "announcements" in manifest.tables else 1):
        rows = sorted(facts.where("announcements", round=number), key=lambda row: -row["power_dbm"])
        names = dict.fromkeys(row["relay"] for row in rows)
        each = listed(
            f"{name} {powers(facts.where('announcements', round=number, relay=name), manifest.hops)}" for name in names
        )
        told.append((f"Round {number}", f"announced {each}." if each else "nobody announces jamming."))
    return told


def _jamming(facts: Facts) -> str:
    """What was sent. Without the table of transmissions, what was planned."""
    jammers = sorted(
        (row for row in facts.where("relays") if math.isfinite(row["sent_jam_dbm"])),
        key=lambda row: -row["sent_jam_dbm"],
    )
    if not jammers:
        return "nobody jams." if facts.where("relays") else ""
    if "transmissions" not in facts.manifest.tables:
        return "planned: " + _sentence([f"{row['relay']} at {row['sent_jam_dbm']:.1f} dBm" for row in jammers], ", ")
    sent = {row["relay"]: facts.where("transmissions", transmitter=row["relay"], kind="jamming") for row in jammers}
    redrawn = (
        " Each power is a fresh draw below the plan's."
        if any(map(facts.manifest.scenario["jamming"].get, ("redraw", "redraw_range_db")))
        else ""
    )
    return (
        _sentence([f"{name} at {powers(rows, facts.manifest.hops)}" for name, rows in sent.items() if rows], ", ")
        + redrawn
    )


def _others(facts: Facts) -> str:
    """Steady interferers, and what processes sent."""
    steady = {
        row["transmitter"]: row
        for row in facts.where("transmissions", kind="jamming")
        if facts.manifest.nodes[row["transmitter"]] == "interferer"
    }
    told = [f"{name} interferes at {row['power_dbm']:.1f} dBm" for name, row in steady.items()]
    told += [
        f"{row['transmitter']} sends at {row['power_dbm']:.1f} dBm for {row['end_s'] - row['start_s']:.3g} s "
        + (f"of hop {row['hop']}" if row["hop"] else "after the hops")
        for row in facts.where("transmissions", kind="other")
    ]
    return _sentence(told, ", ")


def _budget(facts: Facts, number: int) -> str:
    hops = facts.where("hops", hop=number)
    backoff_db = facts.backoff_db(hops[0])
    change = (
        f", after {'a back-off' if backoff_db > 0 else 'a raise'} of {abs(backoff_db):.1f} dB"
        if abs(backoff_db) >= 0.05
        else ""
    )
    each = listed(f"{hop['budget_dbm']:z.1f} dBm" + f" at {hop['sender']}" * facts.has_several_flows for hop in hops)
    return f"hop {number} may use {each}, set by {facts.limit(number)}{change}."


def _reception(hop: Row) -> str:
    if not hop["sent"]:
        return f"{hop['sender'] or 'the forwarder'} is silent."
    jamming = f"interference {hop['interference_dbm']:.1f}, " if math.isfinite(hop["interference_dbm"]) else ""
    return (
        f"{hop['sender']} sends at {hop['power_dbm']:z.1f} dBm. At {hop['receiver']}: signal {hop['signal_dbm']:.1f} dBm, "
        f"{jamming}noise {hop['noise_dbm']:.1f}; SINR {hop['sinr_db']:z.1f} dB: {'decoded' if hop['decoded'] else 'lost'}."
    )


def _decision(facts: Facts, decision: Decision) -> str:
    heard = [
        f"{row['warden']} hears {row['energy']:.4g} x noise (silent mean {row['mean_energy_h0']:.4g})"
        for row in decision.readers
    ]
    score, threshold = told_apart(decision.score, decision.threshold)
    scored = f"{facts.manifest.warden} scores {score}, threshold {threshold}: {decision.outcome}."
    return f"{_sentence(heard, ', ')} {scored}".lstrip()


def _logged(facts: Facts) -> list[Phase]:
    lines = []
    for table, (_, owner) in LOGGED_BY.items():
        rows = facts.where(table)
        for name in (name for row in rows[:1] for name in row if name not in (*KEYS, *TABLES[table][1])):
            noted = [row for row in rows if row[name] is not None and not math.isnan(row[name])]
            values = listed(
                dict.fromkeys(f"{f'{owner} {row[owner]}: ' if owner else ''}{row[name]:.4g}" for row in noted)
            )
            lines += [("Logged", f"{name} = {values}.")] if values else []
    return lines
