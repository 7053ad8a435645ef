"""Lists and numbers in a sentence."""

from collections.abc import Iterable

from netsim.trace.facts import Row

MOST_LISTED = 8


def listed(items: Iterable[str], between: str = ", ") -> str:
    words = list(items)
    more = f" and {len(words) - MOST_LISTED} more" if len(words) > MOST_LISTED else ""
    return between.join(words[:MOST_LISTED]) + more


def told_apart(*values: float) -> list[str]:
    """With 4 digits, or as many more as it takes for different values to look different."""
    digits = next(
        (digits for digits in range(4, 17) if len({f"{each:.{digits}g}" for each in values}) == len({*values})), 17
    )
    return [f"{each:.{digits}g}" for each in values]


def decibels(difference_db: float) -> str:
    """A difference that is not 0 never looks it."""
    return f"{difference_db:.1f}" if abs(difference_db) >= 0.095 else f"{difference_db:.1g}"


def powers(sent: list[Row], hops: int) -> str:
    """One node's transmissions of one kind, with their hops unless it sent alike in all."""
    levels = [f"{row['power_dbm']:z.1f}" for row in sent]
    if len(set(levels)) > 1 and [row["hop"] for row in sent] == [*range(1, hops + 1)]:
        return f"{' then '.join(levels)} dBm"
    if len(set(levels)) > 1:
        return " and ".join(f"{level} dBm {_when([row])}" for level, row in zip(levels, sent, strict=True))
    return f"{levels[0]} dBm" + (f" {_when(sent)}" if len({row["hop"] for row in sent} - {0}) < hops else "")


def _when(sent: list[Row]) -> str:
    hops = list(dict.fromkeys(str(row["hop"]) for row in sent if row["hop"]))
    return f"in hop {' and '.join(hops)}" if hops else "after the hops"
