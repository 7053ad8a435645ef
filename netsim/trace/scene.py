"""A slot's facts as the viewer draws them. The page adds nothing of its own but positions on the screen."""

import math
from typing import Any

from netsim.trace.explanation import explanation
from netsim.trace.facts import Facts
from netsim.trace.story import phases
from netsim.trace.wording import listed, powers, told_apart

# The timeline's tracks, in order, and their words.
TRACKS = {
    "delivered": "delivered",
    "outage": "outage",
    "detected": "alarm, active",
    "caused": "alarm caused by the signal",
    "false_alarm": "alarm, idle",
    "exposed": "exposed",
    "dropped": "dropped",
    "shut_out": "relay shut out",
}


def scene(facts: Facts) -> dict[str, Any]:
    slot = facts.slot
    flags = {
        **slot,
        "caused": slot["active"] and any(decision.caused for decision in facts.decisions),
        "shut_out": any(why.startswith("shut out") for why in facts.absent.values()),
    }
    return {
        "replication": slot["replication"],
        "slot": slot["slot"],
        "tracks": [track for track in TRACKS if flags[track]],
        "explanation": explanation(facts),
        "phases": phases(facts),
        "nodes": _nodes(facts),
        "hops": [_hop(facts, number) for number in facts.numbers],
    }


def _nodes(facts: Facts) -> list[tuple[str, str, str]]:
    """The name, look and words of each node that has anything to show. Later looks replace earlier ones."""
    looks: dict[str, str] = {}
    words: dict[str, list[str]] = {}

    def mark(name: str, look: str, *said: str) -> None:
        looks[name] = look
        words.setdefault(name, []).extend(said)

    for hop in facts.hops:
        if facts.manifest.nodes[hop["sender"]] == "relay":
            mark(hop["sender"], "waiting")
    for kind, look, verb in (("other", "other", "sends "), ("jamming", "jammer", "jams "), ("data", "sender", "")):
        for name, rows in facts.on_air.items():
            if sent := [row for row in rows if row["kind"] == kind]:
                told = powers(sent, 1 if kind == "data" else facts.manifest.hops)
                mark(name, look, verb * (kind == "other" or any(row["kind"] != kind for row in rows)) + told)
    for name, why in facts.absent.items():
        mark(name, "off" if why == "switched off" else "shut-out", why)
    for name, deeds in facts.misdeeds.items():
        mark(name, "traitor", *deeds)
    for name, hops in _by_name([(name, number) for number in facts.numbers for name in facts.binding(number)]).items():
        mark(name, "binding", f"limits hop {hops}")
    alarms = [(row["warden"], each.hop) for each in facts.decisions if each.outcome == "alarm" for row in each.readers]
    for name, hops in _by_name(alarms).items():
        mark(name, "alarm")
        words[name].insert(0, f"alarm in hop {hops}")
    return [(name, look, "; ".join(words[name])) for name, look in looks.items()]


def _by_name(pairs: list[tuple[str, int]]) -> dict[str, str]:
    return {name: listed(str(hop) for own, hop in pairs if own == name) for name, _ in pairs}


def _hop(facts: Facts, number: int) -> dict[str, Any]:
    links = [
        {
            "sender": hop["sender"],
            "receiver": hop["receiver"],
            "fate": "decoded" if hop["decoded"] else "lost" if hop["sent"] else "silent",
            "power": f"{hop['power_dbm']:z.1f}" * hop["sent"],
            "sinr": f"{hop['sinr_db']:z.1f}" * hop["sent"],
        }
        for hop in facts.where("hops", hop=number)
    ]
    told = {"hop": number, "links": links, "jammers": len(facts.where("transmissions", hop=number, kind="jamming"))}
    for decision in (each for each in facts.decisions if each.hop == number):
        margin = decision.score - decision.threshold
        score, threshold = told_apart(decision.score, decision.threshold)
        told |= {
            "score": score,
            "threshold": threshold,
            "margin": 0.0 if math.isnan(margin) else float(f"{min(max(margin, -1e300), 1e300):.4g}"),
            "outcome": decision.outcome,
            "cause": {True: "caused by the signal", False: "by chance", None: ""}[decision.caused]
            * (decision.outcome == "alarm"),
            "readers": listed((row["warden"] for row in decision.readers), "+"),
        }
    return told
