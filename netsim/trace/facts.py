"""What happened in a slot, worked out once from its rows. The story and the page both tell these facts."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from netsim.caching import cached_property
from netsim.trace.manifest import Manifest

Row = dict[str, Any]


@dataclass(frozen=True)
class Decision:
    """The wardens on one hop.

    Attributes:
        outcome: "alarm" or "no alarm"; "undecided" inside a window; "not counted" where only some flows were active.
        readers: the rows of `wardens` whose readings the score rests on.
        senders: who really sent a signal.
        silent_score: what the score would have been without the signals; None if the trace does not say.
    """

    hop: int
    score: float
    threshold: float
    outcome: str
    readers: list[Row]
    senders: list[str]
    silent_score: float | None

    @property
    def caused(self) -> bool | None:
        """Whether a signal caused an alarm; None if that is unknown."""
        if self.outcome != "alarm":
            return False
        if self.silent_score is None:
            return None if self.senders else False
        return self.silent_score <= self.threshold


class Facts:
    """Whatever the traced tables do not show is left out."""

    def __init__(self, manifest: Manifest, rows: Mapping[str, list[Row]]) -> None:
        self.manifest, self._rows, self.slot = manifest, rows, rows["slots"][0]
        self.hops, self.has_several_flows = self.where("hops"), bool(manifest.flows)
        self.flows = self.where("flows") if self.has_several_flows else [self.slot]
        self.links = {(row["transmitter"], row["receiver"]): row for row in self.where("links")}
        self.numbers = sorted({hop["hop"] for hop in self.hops})

    def where(self, table: str, **values: object) -> list[Row]:
        return [
            row for row in self._rows.get(table, []) if all(row.get(name) == value for name, value in values.items())
        ]

    def hops_of(self, flow: Row) -> list[Row]:
        return self.where("hops", flow=flow.get("flow")) if self.has_several_flows else self.hops

    @cached_property
    def on_air(self) -> dict[str, list[Row]]:
        """What each node really sent."""
        sent = defaultdict(list)
        for row in self.where("transmissions"):
            sent[row["transmitter"]].append(row)
        return dict(sent)

    @cached_property
    def decisions(self) -> list[Decision]:
        hops = (self.where("hops", hop=number) for number in self.numbers)
        return [self._decision(each) for each in hops if not math.isnan(each[0]["score"])]

    def _decision(self, flows: list[Row]) -> Decision:
        hop, warden = flows[0], self.manifest.warden.lower()
        outcome = "alarm" if hop["alarm"] else "no alarm"
        if not self.slot["judged"]:
            outcome = "not counted" if len({flow["active"] for flow in self.flows}) > 1 else "undecided"
        readers = self.where("wardens", hop=hop["hop"], scored=True)
        silent_score = hop.get("score_if_silent", math.nan)
        if "score_if_silent" not in hop:  # Version 1, which says enough only for a sum of energies.
            sums = warden == "egc" or (warden == "hop-difference" and hop["hop"] == 1)
            readers = self.where("wardens", hop=hop["hop"], **{"engaged" if sums else "listening": True})
            silent_score = sum(row["energy_if_silent"] for row in readers) if sums and readers else math.nan
        senders = [each["sender"] for each in flows if each["sent"]]
        return Decision(
            hop["hop"],
            hop["score"],
            hop["threshold"],
            outcome,
            readers,
            senders,
            None if math.isnan(silent_score) else silent_score,
        )

    def backoff_db(self, hop: Row) -> float:
        """Traces of version 1 have one back-off for all plans."""
        return float(hop.get("backoff_db", self.manifest.design.backoff_db))

    def limit(self, number: int) -> str:
        """What set a hop's budget: "the cap", "the bound on relative entropy", or a group of wardens."""
        hops, scenario = self.where("hops", hop=number), self.manifest.scenario
        if (
            max(hop["budget_dbm"] for hop in hops) + max(self.backoff_db(hops[0]), 0)
            > scenario["source"]["max_power_dbm"] - 1e-4
        ):
            return "the cap"
        return (
            "the bound on relative entropy"
            if scenario["covertness"].get("measure") == "kl"
            else str(hops[0]["bound_by"])
        )

    def binding(self, number: int) -> list[str]:
        """The wardens that set a hop's budget."""
        group = f"+{self.limit(number)}+"
        return [name for name, kind in self.manifest.nodes.items() if kind == "warden" and f"+{name}+" in group]

    @cached_property
    def misdeeds(self) -> dict[str, list[str]]:
        """What each traitor did in this slot."""
        done = defaultdict(list)
        for row in self.where("relays"):
            if row.get("lied", row["bid"] == math.inf and row["role"] != "off"):
                done[row["relay"]].append("lied in its bid")
            if row["sent_jam_dbm"] < row["planned_jam_dbm"]:
                done[row["relay"]].append("did not jam as planned")
        for flow in self.flows:
            for before, hop in zip(self.hops_of(flow), self.hops_of(flow)[1:], strict=False):
                if before["decoded"] and not hop["sent"]:
                    done[hop["sender"]].append("dropped the message")
        return dict(done)

    @cached_property
    def absent(self) -> dict[str, str]:
        """Why each helper that took no part did not."""
        threshold, reasons = self.manifest.scenario["trust"]["threshold"], {}
        for row in self.where("relays", role="off"):
            why = f" for {row['blamed_for']}" if row.get("blamed_for") else ""
            shut_out = f"shut out{why}, with a trust of {math.floor(row['trust'] * 100) / 100:.2f}"
            reasons[row["relay"]] = shut_out if row["trust"] < threshold else "switched off"
        return reasons

    def interference_mw(self, hop: Row) -> dict[str, float]:
        """What each transmitter adds at a hop's receiver. Other flows count as sending."""
        on_air = [
            (
                sent["transmitter"],
                sent["power_dbm"],
                (sent["end_s"] - sent["start_s"]) / self.manifest.hop_duration_s if "end_s" in sent else 1,
            )
            for sent in self.where("transmissions", hop=hop["hop"])
            if sent["kind"] != "data"
        ]
        on_air += [
            (other["sender"], other["power_dbm"], 1) for other in self.where("hops", hop=hop["hop"]) if other is not hop
        ]
        received: dict[str, float] = defaultdict(float)
        for name, power_dbm, share in on_air:
            if link := self.links.get((name, hop["receiver"])):
                received[name] += share * 10 ** ((power_dbm + link["mean_gain_db"] + link["fading_db"]) / 10)
        return received


def has_route(flow: Row) -> bool:
    return bool(flow.get("route") or flow["forwarder"])
