"""Tells a slot in words, from its rows. It leaves out what the tables that were traced do not show."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from netsim.trace.columns import KEYS, TABLES
from netsim.trace.manifest import Manifest

Row = dict[str, Any]
_MOST_LISTED = 8
_NOTABLE_FADE_DB = 5.0


class Story:
    def __init__(self, manifest: Manifest, rows: Mapping[str, list[Row]]) -> None:
        self._manifest, self._rows, self._slot = manifest, rows, rows["slots"][0]
        self._hops = self._where("hops")
        self._links = {(row["transmitter"], row["receiver"]): row for row in self._where("links")}

    def phases(self) -> list[tuple[str, str]]:
        slot = self._slot
        phases = [("Source", "has a message." if slot["active"] else "has nothing to send."), ("Bid", self._bids())]
        if self._where("relays"):
            phases.append(("Jam", self._jamming()))
        phases += [("Budget", self._budget(hop)) for hop in self._hops]
        for hop in self._hops:
            phases.append((f"Hop {hop['hop']}", self._reception(hop)))
            if not math.isnan(hop["score"]):
                phases.append(("Wardens", self._judgement(hop)))
        return [*phases, *self._logged()]

    def explanation(self) -> str:
        slot, sentences = self._slot, []
        if slot["delivered"]:
            weaker = (
                f"; hop {min(self._hops, key=lambda hop: hop['sinr_db'])['hop']} was the weaker" if self._hops else ""
            )
            sentences.append(f"Delivered at {slot['rate_bps_hz']:.3g} bit/s/Hz{weaker}.")
        else:
            sentences.append(f"Outage{self._why_it_failed()}." if slot["outage"] else "Idle.")
        if slot["exposed"]:
            sentences.append(f"Exposed{'' if slot['active'] else ', had there been a message'}{self._why_exposed()}.")
        if slot["detected"] or slot["false_alarm"]:
            reasons = "; ".join(self._why_seen(hop) for hop in self._hops if hop["alarm"])
            sentences.append(f"{'Detected' if slot['detected'] else 'False alarm'}{reasons and ': '}{reasons}.")
        elif not slot["judged"]:
            sentences.append("The wardens decide only at the end of the message.")
        elif "warden" in self._manifest.nodes.values():
            sentences.append("The wardens missed it." if slot["active"] else "The wardens raised no alarm.")
        return " ".join(sentences)

    def _where(self, table: str, **values: object) -> list[Row]:
        return [row for row in self._rows.get(table, []) if all(row[name] == value for name, value in values.items())]

    def _bids(self) -> str:
        if not self._slot["forwarder"]:
            return "no relay is available."
        bidders = [row for row in self._where("relays") if row["role"] != "off" and not math.isnan(row["bid"])]
        if {row["bid"] for row in bidders} <= {0, 1}:  # Agreed or planned, not an auction.
            bidders = []
        bids = _listed(f"{row['relay']} {row['bid']:.3g}" for row in sorted(bidders, key=lambda row: -row["bid"]))
        return f"{self._slot['forwarder']} forwards{bids and f' (bids: {bids})'}."

    def _jamming(self) -> str:
        jammers = sorted(self._where("relays", role="jammer"), key=lambda row: -row["planned_jam_dbm"])
        planned = (
            _listed(
                f"{row['relay']} at {row['planned_jam_dbm']:.1f} dBm{' (but silent)' * math.isinf(row['sent_jam_dbm'])}"
                for row in jammers
            )
            or "nobody jams"
        )
        out = _listed(f"{row['relay']} (trust {row['trust']:.2f})" for row in self._where("relays", role="off"))
        return f"{planned}. Not taking part: {out}." if out else f"{planned}."

    def _budget(self, hop: Row) -> str:
        design, cap_dbm = self._manifest.design, self._manifest.scenario["source"]["max_power_dbm"]
        capped = hop["budget_dbm"] + design.backoff_db > cap_dbm - 1e-6
        backed_off = f", after a back-off of {design.backoff_db:g} dB" if design.backoff_db else ""
        limit = "the cap" if capped else hop["bound_by"]
        return f"hop {hop['hop']} may use {hop['budget_dbm']:.1f} dBm, set by {limit}{backed_off}."

    def _reception(self, hop: Row) -> str:
        if not hop["sent"]:
            return f"{hop['sender'] or 'the forwarder'} is silent."
        jamming = f"jamming {hop['interference_dbm']:.1f}, " if math.isfinite(hop["interference_dbm"]) else ""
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
        for table, owner in (("slots", None), ("relays", "relay"), ("hops", "hop")):
            rows = self._where(table)
            for name in (name for row in rows[:1] for name in row if name not in (*KEYS, *TABLES[table][1])):
                noted = [row for row in rows if row[name] is not None and not math.isnan(row[name])]
                values = _listed(f"{f'{owner} {row[owner]}: ' if owner else ''}{row[name]:.4g}" for row in noted)
                lines += [("Logged", f"{name} = {values}.")] if values else []
        return lines

    def _why_it_failed(self) -> str:
        if not self._slot["forwarder"]:
            return ": no relay was available"
        hop = next((hop for hop in self._hops if not hop["decoded"]), None)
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
        received = self._jamming_mw(hop)
        if hop["interference_dbm"] <= hop["noise_dbm"]:
            causes.append(f"noise outweighed any jamming, with {hop['sender']} held to {hop['power_dbm']:.1f} dBm")
        elif received:
            loudest = max(received, key=lambda name: received[name])
            causes.append(
                f"{loudest}'s jamming was {received[loudest] / sum(received.values()):.0%} of the interference"
            )
        if backoff_db := self._manifest.design.backoff_db:
            causes.append(f"the power was backed off by {backoff_db:g} dB for {self._manifest.design.designed_against}")
        return "; ".join(causes)

    def _why_exposed(self) -> str:
        if not self._hops:
            return ""
        excess = {hop["hop"]: hop["power_dbm"] - hop["true_budget_dbm"] for hop in self._hops}
        over = " and ".join(f"{db:.3g} dB on hop {hop}" for hop, db in excess.items() if db > 0)
        silent = _listed(
            row["relay"] for row in self._where("relays", role="jammer") if math.isinf(row["sent_jam_dbm"])
        )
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
        if not hop["sent"]:
            return f"{said}, though nothing was sent in that hop"
        silent = sum(row["energy_if_silent"] for row in listeners)
        if self._manifest.warden.lower() != "egc":
            loudest = max(listeners, key=lambda row: row["energy"] / row["energy_if_silent"])
            rise = loudest["energy"] / loudest["energy_if_silent"] - 1
            return f"{said}, with {hop['sender']}'s signal changing {loudest['warden']}'s reading by {rise:+.1%}"
        if silent > hop["threshold"]:
            return f"{said}, as it would have without the signal ({silent:.4g})"
        who = "+".join(row["warden"] for row in listeners)
        return f"{said} because of {hop['sender']}'s signal at {who} ({silent:.4g} without it)"

    def _jamming_mw(self, hop: Row) -> dict[str, float]:
        received = {}
        for sent in self._where("transmissions", hop=hop["hop"], kind="jamming"):
            if link := self._links.get((sent["transmitter"], hop["receiver"])):
                received[sent["transmitter"]] = 10 ** (
                    (sent["power_dbm"] + link["mean_gain_db"] + link["fading_db"]) / 10
                )
        return received


def _listed(items: Iterable[str]) -> str:
    words = list(items)
    more = f" and {len(words) - _MOST_LISTED} more" if len(words) > _MOST_LISTED else ""
    return ", ".join(words[:_MOST_LISTED]) + more
