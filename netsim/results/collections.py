"""What `compare` and `audit` return: lists of results, which show as their tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType

from netsim.numerics.intervals import Estimate
from netsim.results.result import Result
from netsim.results.roc import Curve, plot_roc
from netsim.results.tables import audit_report, comparison_report
from netsim.terminal import Report

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Comparison(Report, list[Result]):
    """A list with a result for each policy."""

    def to_frame(self) -> "pd.DataFrame":
        """A row for each result."""
        import pandas as pd

        return pd.concat([result.to_frame().assign(**self._more(result)) for result in self], ignore_index=True)

    def _report(self) -> RenderableType:
        return comparison_report(self)

    def _more(self, result: Result) -> dict[str, object]:
        return _cells("covert_rate_difference", result.covert_rate_difference or Estimate())


class Audit(Comparison):
    """A list with a result for each warden strategy."""

    def __init__(self, results: Iterable[Result] = (), curves: Mapping[str, list[Curve]] | None = None) -> None:
        super().__init__(results)
        self._curves = curves or {}

    def plot(self, ax: "Axes | Sequence[Axes] | None" = None, hop: int | None = None) -> "Axes":
        """The wardens' ROC curves: a panel for each hop. One `ax` gets `hop`, or else each warden's best hop."""
        return plot_roc(self._curves, self[0].hops, self[0].scenario.covertness.epsilon, ax, hop)

    def _report(self) -> RenderableType:
        return audit_report(self)

    def _more(self, result: Result) -> dict[str, object]:
        after = result.backed_off or result
        return {
            "backed_off_covert": after.covert,
            "backed_off_db": after.backoff_db,
            **_cells("backed_off_covert_rate", after.covert_rate),
        }


def _cells(name: str, estimate: Estimate) -> dict[str, object]:
    values = estimate.mean, *(estimate.ci95 or (None, None))
    return {
        name + end: float("nan") if value is None else value
        for end, value in zip(("", "_low", "_high"), values, strict=True)
    }
