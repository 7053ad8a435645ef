"""The learning curve, as a table and a plot."""

from pathlib import Path

from netsim.files import write_text
from netsim.results.plots import new_axes, save_figures
from netsim_agents.checkpoint import CurvePoint, Manifest


def write_table(folder: Path, manifest: Manifest) -> None:
    rows = [CurvePoint.model_fields, *(point.model_dump().values() for point in manifest.curve)]
    write_text(folder / "curve.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))


def write_plot(folder: Path, manifest: Manifest) -> None:
    curve, best = manifest.curve, manifest.kept
    assert best is not None
    axes = new_axes("updates", "covert rate on held-out slots (bit/s/Hz)")
    axes.plot([point.updates for point in curve], [point.covert_rate for point in curve], marker=".")
    axes.plot(best.updates, best.covert_rate, "*", markersize=12, label=f"kept: {best.covert_rate:.3f}")
    axes.set_ylim(0, 1.1 * max(point.covert_rate for point in curve) or 1)
    axes.legend(loc="lower right")
    save_figures(axes, folder / "curve")
