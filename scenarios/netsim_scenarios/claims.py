"""Tests of a curve's shape. A difference counts only when the 95% intervals do not overlap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

Shape = Callable[[pd.DataFrame], bool]  # Takes one curve, in order, with the columns mean, low and high.


def rises(curve: pd.DataFrame) -> bool:
    never_drops = all(after.high >= before.low for before, after in pairwise(curve.itertuples()))
    return never_drops and bool(curve.low.iloc[-1] > curve.high.iloc[0])


def falls(curve: pd.DataFrame) -> bool:
    return rises(curve[::-1])


def is_flat(curve: pd.DataFrame) -> bool:
    return bool(curve.low.max() <= curve.high.min())


def peaks(curve: pd.DataFrame) -> bool:
    return bool(curve.low.max() > max(curve.high.iloc[0], curve.high.iloc[-1]))


def dips(curve: pd.DataFrame) -> bool:
    return bool(curve.high.min() < min(curve.low.iloc[0], curve.low.iloc[-1]))


@dataclass(frozen=True)
class Finding:
    claim: str
    holds: bool
    evidence: str

    def __str__(self) -> str:
        return f"- **{'Holds' if self.holds else 'Fails'}:** {self.claim} {self.evidence}"


def check(
    claim: str, rows: pd.DataFrame, metric: str, shape: Shape, along: str, each: Sequence[str] = (), unless: str = ""
) -> Finding:
    """Whether every curve of `metric` along a column, in the rows' order, has a shape.

    Args:
        each: columns whose combinations give the curves.
        unless: what in the model can break the claim; it is given if the claim fails.
    """
    named = rows.assign(mean=rows[metric], low=rows[f"{metric}_low"], high=rows[f"{metric}_high"])
    curves = [curve for _, curve in named.groupby(list(each), sort=False)] if each else [named]
    failed = [curve for curve in curves if not shape(curve)]
    example = (failed or curves)[0]
    where = ", ".join(f"{name} = {example[name].iloc[0]}" for name in each)
    shown = (
        sorted({0, len(example) - 1, *example.reset_index()["mean"].dropna().agg(["idxmin", "idxmax"])})
        if example["mean"].notna().any()
        else []
    )
    values = ", ".join(f"{example['mean'].iloc[place]:.3g} at {example[along].iloc[place]}" for place in shown)
    count = (
        f"It fails on {len(failed)} of {len(curves)} curves. "
        if failed
        else (f"All {len(curves)} curves agree. " if len(curves) > 1 else "")
    )
    evidence = f"{count}{f'With {where}, along' if where else 'Along'} {along}: {values or 'no data'}."
    return Finding(claim, not failed, f"{evidence} {unless}".strip() if failed else evidence)
