"""Tells what became of messages, from their rows of the table `messages`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from netsim.terminal import as_html, make_table, plain_text

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]


def event_words(row: Row) -> str:
    bits, sent, left, waited_s = (row[name] for name in ("bits", "sent_bits", "left_bits", "waited_s"))
    return {
        "arrived": f"joins the queue with {bits:,.6g} bits, having arrived at {row['arrival_s']:.6g} s",
        "dropped": f"is dropped with its {bits:,.6g} bits, since the queue is full",
        "retry": f"meets an outage, and will be tried again; {left:,.6g} bits are left",
        "sent": f"gets {sent:,.4g} bits through; {left:,.6g} are left",
        "delivered": f"is delivered with its last {sent:,.4g} bits, after {waited_s:.6g} s",
    }[row["event"]]


@dataclass(frozen=True, repr=False)
class MessageView:
    """One message. Printing it tells its story, slot by slot."""

    rows: Sequence[Row]
    names_flow: bool = False

    @property
    def title(self) -> str:
        first = self.rows[0]
        flow = f"flow {first['flow']}, " if self.names_flow else ""
        return f"Message {first['message']} of {flow}replication {first['replication']}"

    @property
    def steps(self) -> list[tuple[str, str]]:
        """Slots, and what it did in them."""
        steps, last = [], None
        for row in self.rows:
            if last is not None and last["event"] == "arrived" and row["slot"] > last["slot"]:
                until = f" to {row['slot'] - 1}" if row["slot"] - 1 > last["slot"] else ""
                steps.append((f"{last['slot']}{until}", "waits behind earlier messages"))
            steps.append((str(row["slot"]), event_words(row)))
            last = row
        return steps

    @property
    def explanation(self) -> str:
        last, events = self.rows[-1], [row["event"] for row in self.rows]
        if last["event"] == "dropped":
            return "Dropped: the queue was full."
        tries = f"{len(events) - 1:,} slot(s) on the air, {events.count('retry'):,} of them in outage"
        if last["event"] == "delivered":
            return f"Delivered after {last['waited_s']:.6g} s: {tries}."
        return f"Still queued when the trace ends, with {last['left_bits']:,.6g} of {last['bits']:,.6g} bits left: {tries}."

    def to_frame(self) -> "pd.DataFrame":
        """Its rows of `messages`."""
        import pandas as pd

        return pd.DataFrame(self.rows)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"format_version": 1, "explanation": self.explanation, "events": list(self.rows)}

    def _repr_html_(self) -> str:
        steps = make_table(["slot", "the message"], self.steps, words=2)
        return as_html(plain_text(self.title, "bold"), steps, plain_text(self.explanation, "bold"))

    def __repr__(self) -> str:
        return "\n".join([self.title, *(f"{slots:>9}  {words}" for slots, words in self.steps), self.explanation])
