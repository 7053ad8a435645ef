"""Why a slot failed or was seen, in a few sentences."""

from netsim.trace.facts import Decision, Facts, Row, has_route
from netsim.trace.wording import MOST_LISTED, decibels, listed, told_apart

_NOTABLE_FADE_DB = 5.0


def explanation(facts: Facts) -> str:
    slot, sentences = facts.slot, [_fate(facts, facts.slot)]
    if facts.has_several_flows and facts.flows:
        busy = sorted((flow for flow in facts.flows if flow["active"]), key=lambda flow: flow["delivered"])
        fates = ((flow["flow"], _fate(facts, flow)) for flow in busy[:MOST_LISTED])
        sentences = [f"Flow {number}: {fate[0].lower()}{fate[1:]}" for number, fate in fates] or ["Idle."]
        if len(busy) > MOST_LISTED:
            sentences.append(f"{len(busy) - MOST_LISTED} more flows were active.")
    if dropped := len(facts.where("messages", event="dropped")):
        sentences.append(f"The queue was full, and dropped {dropped:,} message{'s' * (dropped > 1)}.")
    if slot["exposed"]:
        sentences.append(f"Exposed{'' if slot['active'] else ', had there been a message'}{_why_exposed(facts)}.")
    return " ".join([*sentences, *_wardens(facts)])


def _fate(facts: Facts, flow: Row) -> str:
    if not flow["delivered"]:
        return f"Outage{_why_it_failed(facts, flow)}." if flow["outage"] else "Idle."
    hops, weaker = facts.hops_of(flow), ""
    if len(hops) > 1:
        weakest = min(hops, key=lambda hop: hop["sinr_db"])
        weaker = f"; hop {weakest['hop']} was the {'weaker' if len(hops) == 2 else 'weakest'}"
    return f"Delivered at {flow['rate_bps_hz']:.3g} bit/s/Hz{weaker}."


def _why_it_failed(facts: Facts, flow: Row) -> str:
    if not has_route(flow):
        return ": there was no route" if flow is not facts.slot or not facts.has_several_flows else ""
    hop = next((hop for hop in facts.hops_of(flow) if not hop["decoded"]), None)
    if hop is None:
        return ""
    if not hop["sent"]:
        return f": {hop['sender']} decoded the message, and did not forward it"
    causes = [f": hop {hop['hop']} fell {decibels(-hop['margin_db'])} dB short"]
    received = facts.interference_mw(hop)
    link = facts.links.get((hop["sender"], hop["receiver"]))
    if link and link["fading_db"] < -_NOTABLE_FADE_DB:
        causes.append(f"the link from {hop['sender']} to {hop['receiver']} had faded by {-link['fading_db']:.1f} dB")
    if hop["interference_dbm"] <= hop["noise_dbm"]:
        causes.append(f"noise outweighed any jamming, with {hop['sender']} held to {hop['power_dbm']:.1f} dBm")
    elif received:
        loudest = max(received, key=lambda name: received[name])
        jams = facts.where("transmissions", hop=hop["hop"], transmitter=loudest, kind="jamming")
        what = (
            "jamming" if jams else "signal" if facts.where("hops", hop=hop["hop"], sender=loudest) else "transmission"
        )
        what = "self-interference" if loudest == hop["receiver"] else what
        causes.append(f"{loudest}'s {what} was {received[loudest] / sum(received.values()):.0%} of the interference")
        if what == "signal" and not facts.where("hops", hop=hop["hop"], sender=loudest, sent=True):
            causes[-1] += f" that it had to allow for, since it cannot know that {loudest} has nothing to send"
    if (backoff_db := facts.backoff_db(hop)) >= 0.05:
        causes.append(f"the power was backed off by {backoff_db:.1f} dB for {facts.manifest.design.against_words}")
    return "; ".join(causes)


def _why_exposed(facts: Facts) -> str:
    if not facts.hops:
        return ""
    excess = {hop["hop"]: hop["power_dbm"] - hop["true_budget_dbm"] for hop in facts.hops}
    over = " and ".join(f"{db:.3g} dB on hop {hop}" for hop, db in excess.items() if db > 0)
    silent = listed(name for name, deeds in facts.misdeeds.items() if "did not jam as planned" in deeds)
    return f": the power was {over} above the budget{silent and f', because {silent} did not jam as planned'}"


def _wardens(facts: Facts) -> list[str]:
    slot = facts.slot
    alarms = [decision for decision in facts.decisions if decision.outcome == "alarm"]
    if slot["detected"] or slot["false_alarm"]:
        by_chance = alarms and all(alarm.caused is False for alarm in alarms)
        name = "False alarm" if slot["false_alarm"] else "Alarm by chance" if by_chance else "Detected"
        reasons = listed((_why_seen(alarm, facts.manifest.warden) for alarm in alarms), "; ")
        return [f"{name}{reasons and ': '}{reasons}."]
    if not slot["judged"] and len({flow["active"] for flow in facts.flows}) > 1:
        return ["Only some flows were active, so the wardens' decision is not counted."]
    if not slot["judged"]:
        queued = "messages" in facts.manifest.tables or facts.manifest.scenario["source"].get("traffic")
        whole = "a window that was busy, or idle, throughout" if queued else "the message"
        return [f"The wardens decide only at the end of {whole}."]
    if "warden" not in facts.manifest.nodes.values():
        return []
    return ["The wardens missed it." if slot["active"] else "The wardens raised no alarm."]


def _why_seen(alarm: Decision, warden: str) -> str:
    score, threshold, *silent = told_apart(
        alarm.score, alarm.threshold, *[each for each in [alarm.silent_score] if each is not None]
    )
    whose = listed((row["warden"] for row in alarm.readers), "+")
    said = f"on hop {alarm.hop} the score{whose and f' of {whose}'}, {score}, passed the threshold {threshold}"
    if alarm.caused:
        # A score on a later hop may rest on the signal of an earlier one.
        is_plain = len(alarm.senders) == 1 and (alarm.hop == 1 or warden.lower() == "egc")
        cause = f"{alarm.senders[0]}'s signal" if is_plain else "the signal"
        return f"{said} because of {cause} ({silent[0]} without it)"
    if not alarm.senders:
        return f"{said} with no signal in that hop"
    return f"{said}, as it would have without the signal ({silent[0]})" if silent else said
