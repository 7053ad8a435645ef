"""Tells a slot in words, from its rows. It leaves out what the tables that were traced do not show."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from netsim.trace.columns import KEYS, LOGGED_BY, TABLES
from netsim.trace.manifest import Manifest
from netsim.trace.message_story import event_words

Row = dict[str, Any]
_MOST_LISTED = 8
_NOTABLE_FADE_DB = 5.0


class Story:
    def __init__(self, manifest: Manifest, rows: Mapping[str, list[Row]]) -> None:
        self._manifest, self._rows, self._slot = manifest, rows, rows["slots"][0]
        self._hops, self._several = self._where("hops"), bool(manifest.flows)
        self._flows = self._where("flows") if self._several else [self._slot]
        self._links = {(row["transmitter"], row["receiver"]): row for row in self._where("links")}
        # The wardens judge a hop once, whichever flows use it.
        self._judged_hops = sorted({hop["hop"]: hop for hop in self._hops}.values(), key=lambda hop: hop["hop"])

    def phases(self) -> list[tuple[str, str]]:
        if self._several:
            phases = [(f"Flow {flow['flow']}", self._flow_words(flow)) for flow in self._flows]
        else:
            phases = [("Source", "has a message." if self._slot["active"] else "has nothing to send."), self._route()]
        if self._where("relays"):
            phases.append(("Jam", self._jamming()))
        if others := self._others():
            phases.append(("Others", others))
        phases += [("Budget", self._budget(hop)) for hop in self._judged_hops]
        for hop in self._judged_hops:
            phases += [(f"Hop {hop['hop']}", self._reception(each)) for each in self._where("hops", hop=hop["hop"])]
            if not math.isnan(hop["score"]):
                phases.append(("Wardens", self._judgement(hop)))
        if events := self._where("messages"):
            told = (f"message {row['message']}{self._of_flow(row)} {event_words(row)}" for row in events)
            phases.append(("Queue", _listed(told, ". Then ") + "."))
        return [*phases, *self._logged()]

    def explanation(self) -> str:
        slot, sentences = self._slot, [*map(self._fate, self._flows)] or [self._fate(self._slot)]
        if self._several and self._flows:
            busy = [(flow, fate) for flow, fate in zip(self._flows, sentences, strict=True) if flow["active"]]
            busy.sort(key=lambda told: told[0]["delivered"])
            sentences = [f"Flow {flow['flow']}: {fate[0].lower()}{fate[1:]}" for flow, fate in busy[:_MOST_LISTED]] or [
                "Idle."
            ]
            sentences += [f"{len(busy) - _MOST_LISTED} more flows were active."] * (len(busy) > _MOST_LISTED)
        if dropped := len(self._where("messages", event="dropped")):
            sentences.append(f"The queue was full, and dropped {dropped:,} message{'s' * (dropped > 1)}.")
        if slot["exposed"]:
            sentences.append(f"Exposed{'' if slot['active'] else ', had there been a message'}{self._why_exposed()}.")
        if slot["detected"] or slot["false_alarm"]:
            reasons = "; ".join(self._why_seen(hop) for hop in self._judged_hops if hop["alarm"])
            sentences.append(f"{'Detected' if slot['detected'] else 'False alarm'}{reasons and ': '}{reasons}.")
        elif not slot["judged"] and len({flow["active"] for flow in self._flows}) > 1:
            sentences.append("Only some flows were active, so the wardens' decision is not counted.")
        elif not slot["judged"]:
            queued = "messages" in self._manifest.tables or self._manifest.scenario["source"].get("traffic")
            whole = "a window that was busy, or idle, throughout" if queued else "the message"
            sentences.append(f"The wardens decide only at the end of {whole}.")
        elif "warden" in self._manifest.nodes.values():
            sentences.append("The wardens missed it." if slot["active"] else "The wardens raised no alarm.")
        return " ".join(sentences)

    def _fate(self, flow: Row) -> str:
        if not flow["delivered"]:
            return f"Outage{self._why_it_failed(flow)}." if flow["outage"] else "Idle."
        hops, weaker = self._hops_of(flow), ""
        if len(hops) > 1:
            weakest = min(hops, key=lambda hop: hop["sinr_db"])
            weaker = f"; hop {weakest['hop']} was the {'weaker' if len(hops) == 2 else 'weakest'}"
        return f"Delivered at {flow['rate_bps_hz']:.3g} bit/s/Hz{weaker}."

    def _where(self, table: str, **values: object) -> list[Row]:
        return [row for row in self._rows.get(table, []) if all(row[name] == value for name, value in values.items())]

    def _hops_of(self, flow: Row) -> list[Row]:
        return self._where("hops", flow=flow.get("flow")) if self._several else self._hops

    def _of_flow(self, row: Row) -> str:
        return f" of flow {row['flow']}" if self._several else ""

    def _senders(self, hop: Row) -> list[str]:
        return [row["sender"] for row in self._where("hops", hop=hop["hop"], sent=True)]

    def _flow_words(self, flow: Row) -> str:
        route = (
            f"Its route is {flow['route']}"
            if flow["route"]
            else "It has no route: the relays that it needs are taken or off"
        )
        return f"{'has a message' if flow['active'] else 'has nothing to send'}. {route}."

    def _route(self) -> tuple[str, str]:
        if not _has_route(self._slot):
            return "Route", "there is none: no relay is available, or a node that it needs is off."
        bidders = [row for row in self._where("relays") if row["role"] != "off" and not math.isnan(row["bid"])]
        ranked = [] if {row["bid"] for row in bidders} <= {0, 1} else bidders  # Agreed or planned, not an auction.
        bids = _listed(f"{row['relay']} {row['bid']:.3g}" for row in sorted(ranked, key=lambda row: -row["bid"]))
        chosen = f"{self._slot['forwarder']} forwards" if self._slot["forwarder"] else self._slot["route"]
        return "Bid" if bidders else "Route", f"{chosen}{bids and f' (bids: {bids})'}."

    def _others(self) -> str:
        """Steady interferers, and what processes sent."""
        kinds, on_air = self._manifest.nodes, self._where("transmissions")
        steady = {
            row["transmitter"]: row
            for row in on_air
            if row["kind"] == "jamming" and kinds[row["transmitter"]] == "interferer"
        }
        told = [f"{name} interferes at {row['power_dbm']:.1f} dBm" for name, row in steady.items()]
        told += [
            f"{row['transmitter']} sends at {row['power_dbm']:.1f} dBm for {row['end_s'] - row['start_s']:.3g} s "
            + (f"of hop {row['hop']}" if row["hop"] else "after the hops")
            for row in self._where("transmissions", kind="other")
        ]
        return f"{_listed(told)}." if told else ""

    def _jammer(self, row: Row) -> str:
        """With its hops, if it did not jam alike in all."""
        name, sent = row["relay"], self._where("transmissions", transmitter=row["relay"], kind="jamming")
        redrawn = any(map(self._manifest.scenario["jamming"].get, ("redraw", "redraw_range_db")))
        if len({each["power_dbm"] for each in sent}) > 1 and not redrawn:
            return f"{name} at " + " and ".join(f"{each['power_dbm']:.1f} dBm in hop {each['hop']}" for each in sent)
        hops = (
            f" in hop {' and '.join(str(each['hop']) for each in sent)}" if 0 < len(sent) < self._manifest.hops else ""
        )
        return f"{name} at {row['planned_jam_dbm']:.1f} dBm{hops}{' (but silent)' * math.isinf(row['sent_jam_dbm'])}"

    def _jamming(self) -> str:
        jammers = [row for row in self._where("relays") if math.isfinite(row["planned_jam_dbm"])]
        planned = _listed(map(self._jammer, sorted(jammers, key=lambda row: -row["planned_jam_dbm"]))) or "nobody jams"
        out = _listed(f"{row['relay']} (trust {row['trust']:.2f})" for row in self._where("relays", role="off"))
        return f"{planned}. Not taking part: {out}." if out else f"{planned}."

    def _budget(self, hop: Row) -> str:
        backoff_db, scenario = self._backoff_db(hop), self._manifest.scenario
        senders = self._where("hops", hop=hop["hop"])
        capped = (
            max(each["budget_dbm"] for each in senders) + max(backoff_db, 0)
            > scenario["source"]["max_power_dbm"] - 1e-4
        )
        change = "a back-off" if backoff_db > 0 else "a raise"
        backed_off = f", after {change} of {abs(backoff_db):.1f} dB" if abs(backoff_db) >= 0.05 else ""
        any_test = scenario["covertness"].get("measure") == "kl"
        limit = "the cap" if capped else "the bound on relative entropy" if any_test else hop["bound_by"]
        powers = _listed(f"{each['budget_dbm']:.1f} dBm" + f" at {each['sender']}" * self._several for each in senders)
        return f"hop {hop['hop']} may use {powers}, set by {limit}{backed_off}."

    def _backoff_db(self, hop: Row) -> float:
        """Traces of version 1 have one back-off for all plans."""
        return float(hop.get("backoff_db", self._manifest.design.backoff_db))

    def _reception(self, hop: Row) -> str:
        if not hop["sent"]:
            return f"{hop['sender'] or 'the forwarder'} is silent."
        jamming = f"interference {hop['interference_dbm']:.1f}, " if math.isfinite(hop["interference_dbm"]) else ""
        return (
            f"{hop['sender']} sends at {hop['power_dbm']:.1f} dBm. "
            f"At {hop['receiver']}: signal {hop['signal_dbm']:.1f} dBm, "
            f"{jamming}noise {hop['noise_dbm']:.1f}; "
            f"SINR {hop['sinr_db']:.1f} dB: {'decoded' if hop['decoded'] else 'lost'}."
        )

    def _judgement(self, hop: Row) -> str:
        listeners = self._listeners(hop)
        heard = _listed(
            f"{row['warden']} hears {row['energy']:.4g} x noise (silent mean {row['mean_energy_h0']:.4g})"
            for row in listeners
        )
        decision = "undecided" if not self._slot["judged"] else "alarm" if hop["alarm"] else "no alarm"
        scored = f"{self._manifest.warden} scores {hop['score']:.4g}, threshold {hop['threshold']:.4g}: {decision}."
        return f"{heard}. {scored}" if heard else scored

    def _logged(self) -> list[tuple[str, str]]:
        lines = []
        for table, owner in ((table, column) for table, (_, column) in LOGGED_BY.items()):
            rows = self._where(table)
            for name in (name for row in rows[:1] for name in row if name not in (*KEYS, *TABLES[table][1])):
                noted = [row for row in rows if row[name] is not None and not math.isnan(row[name])]
                values = _listed(f"{f'{owner} {row[owner]}: ' if owner else ''}{row[name]:.4g}" for row in noted)
                lines += [("Logged", f"{name} = {values}.")] if values else []
        return lines

    def _why_it_failed(self, flow: Row) -> str:
        if not _has_route(flow):
            return ": there was no route" * (flow is not self._slot or not self._several)
        hop = next((hop for hop in self._hops_of(flow) if not hop["decoded"]), None)
        if hop is None:
            return ""
        if not hop["sent"]:
            return f": {hop['sender']} decoded the message, and did not forward it"
        causes = [f": hop {hop['hop']} fell {-hop['margin_db']:.1f} dB short"]
        link = self._links.get((hop["sender"], hop["receiver"]))
        if link and link["fading_db"] < -_NOTABLE_FADE_DB:
            causes.append(
                f"the link from {hop['sender']} to {hop['receiver']} had faded by {-link['fading_db']:.1f} dB"
            )
        received = self._interference_mw(hop)
        if hop["interference_dbm"] <= hop["noise_dbm"]:
            causes.append(f"noise outweighed any jamming, with {hop['sender']} held to {hop['power_dbm']:.1f} dBm")
        elif received:
            loudest = max(received, key=lambda name: received[name])
            jams = self._where("transmissions", hop=hop["hop"], transmitter=loudest, kind="jamming")
            what = (
                "jamming"
                if jams
                else "signal"
                if self._where("hops", hop=hop["hop"], sender=loudest)
                else "transmission"
            )
            what = "self-interference" if loudest == hop["receiver"] else what
            causes.append(
                f"{loudest}'s {what} was {received[loudest] / sum(received.values()):.0%} of the interference"
            )
        if (backoff_db := self._backoff_db(hop)) >= 0.05:
            causes.append(
                f"the power was backed off by {backoff_db:.1f} dB for {self._manifest.design.designed_against}"
            )
        return "; ".join(causes)

    def _why_exposed(self) -> str:
        if not self._hops:
            return ""
        excess = {hop["hop"]: hop["power_dbm"] - hop["true_budget_dbm"] for hop in self._hops}
        over = " and ".join(f"{db:.3g} dB on hop {hop}" for hop, db in excess.items() if db > 0)
        silent = _listed(row["relay"] for row in self._where("relays") if row["sent_jam_dbm"] < row["planned_jam_dbm"])
        cause = silent and f", because {silent} did not jam as planned"
        return f": the power was {over} above the budget{cause}"

    def _listeners(self, hop: Row) -> list[Row]:
        """egc adds up only the engaged wardens; another strategy may use all that listen."""
        used = "engaged" if self._manifest.warden.lower() == "egc" else "listening"
        return self._where("wardens", hop=hop["hop"], **{used: True})

    def _why_seen(self, hop: Row) -> str:
        said = f"on hop {hop['hop']} the score {hop['score']:.4g} passed the threshold {hop['threshold']:.4g}"
        listeners = self._listeners(hop)
        if not listeners:
            return said
        if not (senders := " and ".join(self._senders(hop))):
            return f"{said}, though nothing was sent in that hop"
        silent = sum(row["energy_if_silent"] for row in listeners)
        if self._manifest.warden.lower() != "egc":
            loudest = max(listeners, key=lambda row: row["energy"] / row["energy_if_silent"])
            rise = loudest["energy"] / loudest["energy_if_silent"] - 1
            return f"{said}, with {senders}'s signal changing {loudest['warden']}'s reading by {rise:+.1%}"
        if silent > hop["threshold"]:
            return f"{said}, as it would have without the signal ({silent:.4g})"
        who = "+".join(row["warden"] for row in listeners)
        return f"{said} because of {senders}'s signal at {who} ({silent:.4g} without it)"

    def _interference_mw(self, hop: Row) -> dict[str, float]:
        """What each transmitter adds. Other flows count as sending."""
        received: dict[str, float] = defaultdict(float)
        hop_s = self._manifest.hop_duration_s
        on_air = [
            (
                sent["transmitter"],
                sent["power_dbm"],
                (sent["end_s"] - sent["start_s"]) / hop_s if "end_s" in sent else 1,
            )
            for sent in self._where("transmissions", hop=hop["hop"])
            if sent["kind"] != "data"
        ]
        on_air += [
            (other["sender"], other["power_dbm"], 1)
            for other in self._where("hops", hop=hop["hop"])
            if other is not hop
        ]
        for name, power_dbm, share in on_air:
            if link := self._links.get((name, hop["receiver"])):
                received[name] += share * 10 ** ((power_dbm + link["mean_gain_db"] + link["fading_db"]) / 10)
        return received


def _has_route(flow: Row) -> bool:
    return bool(flow.get("route") or flow["forwarder"])


def _listed(items: Iterable[str], between: str = ", ") -> str:
    words = list(items)
    more = f" and {len(words) - _MOST_LISTED} more" if len(words) > _MOST_LISTED else ""
    return between.join(words[:_MOST_LISTED]) + more
