"""Finds the units of a file's positions: in labels, in a column of units, in its title, or in the scenario."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.topology.labels import HEIGHT_WORDS, UNIT_WORDS, axis_of, is_blank, unit_named_by, words_of

_UNIT_LABELS = frozenset({"unit", "units", "uom"})
_PLANE_WORDS = frozenset(
    {"x", "y", "xy", "pos", "all", "layout", "nodes", "values", "unit", "units"}
    | {
        f"{word}{plural}"
        for word in ("position", "coordinate", "coord", "location", "distance")
        for plural in ("", "s")
    }
)
# Next to a slash or a hyphen it is part of a date or a speed, and "mi" alone is more often a place.
_UNIT_IN_TEXT = re.compile(rf"(?<![\w/'-])({'|'.join(UNIT_WORDS.keys() - {'mi'})})(?![\w/-])", re.IGNORECASE)


def unit_column_is_for(label: str, values: Iterable[Any]) -> str | None:
    """Whether a column gives the unit of the "plane" or of the "height"; None if it gives neither."""
    words, given = set(words_of(label)), [value for value in values if not is_blank(value)]
    subject, labelled = words - _UNIT_LABELS, bool(words & _UNIT_LABELS)
    target = "height" if subject & HEIGHT_WORDS else "plane"
    if not given or (labelled and target == "plane" and not subject <= _PLANE_WORDS):
        return None
    unknown = [value for value in given if not unit_named_by(value)]
    if unknown and labelled:
        raise InputError(
            f"{label} = {unknown[0]!r} is no unit of length. Write m, km or ft, or list it in topology.ignore."
        )
    return None if unknown else target


class StatedUnits:
    """Collects what a file says of its units, and refuses it if that disagrees or is unclear."""

    def __init__(self, scenario_unit: str | None, titles: Iterable[str]) -> None:
        self._stated: dict[str, dict[str, str]] = {"plane": {}, "height": {}}  # Each unit, and who gave it.
        self._unclear: dict[str, str] = {}
        self._plane_is_labelled = False
        self.add("plane", scenario_unit, "topology.unit")
        for title in titles:
            self._read_title(title)

    def add(self, target: str, unit: str | None, origin: str) -> None:
        if unit is not None:
            self._stated[target].setdefault(unit, origin)

    def add_labels(self, labels: Iterable[str]) -> None:
        for label in labels:
            if axis := axis_of(label):
                unit = "degrees" if axis.name in ("lat", "lon") else axis.unit
                self.add("height" if axis.name == "z" else "plane", unit, f"the label {label!r}")
                self._plane_is_labelled |= axis.name != "z" and unit is not None

    def add_columns(self, columns: Mapping[str, str], node: Mapping[str, Any], lengths_are_heights: bool) -> None:
        for label, target in columns.items():
            unit = unit_named_by(node.get(label))
            self.add("height" if lengths_are_heights and unit != "degrees" else target, unit, f"the column {label!r}")

    def of_plane(self, points: Array) -> str:
        unit = self._agreed("plane", 'Set topology.unit, or write the unit in the labels, as in "x (km)".')
        if unit is None and (_may_be_degrees(points) or _may_be_degrees(points[~outliers(points)])):
            raise InputError(
                "the positions could be metres or degrees. "
                'Set topology.unit to "m", "km", or "degrees" if longitude is first.'
            )
        return unit or "m"

    def of_heights(self, label: str, plane_unit: str) -> str:
        mend = f'Write their unit in the label, as in "{label} (m)".'
        unit = self._agreed("height", mend, besides=plane_unit)
        if unit == "degrees":
            raise InputError(f"{label} is an angle, not a height. List it in topology.ignore.")
        goes_with_the_plane = words_of(label) in (["z"], ["pos"], ["position"]) and not self._plane_is_labelled
        if unit is None and plane_unit in ("km", "mi") and not goes_with_the_plane:
            raise InputError(f"the heights in {label!r} could be in m or in {plane_unit}. {mend}")
        return unit or ("m" if plane_unit == "degrees" else plane_unit)

    def _agreed(self, target: str, mend: str, besides: str = "m") -> str | None:
        stated = self._stated[target]
        if len(stated) > 1:
            sources = " and ".join(f"{unit} by {origin}" for unit, origin in stated.items())
            raise InputError(f"positions are given in {sources}. Use one unit.")
        for unit, title in self._unclear.items():
            if not stated and unit not in ("m", besides):
                raise InputError(f"the line {title[:80]!r} speaks of {unit}, perhaps for the positions. {mend}")
        return next(iter(stated), None)

    def _read_title(self, title: str) -> None:
        start = 0
        for found in _UNIT_IN_TEXT.finditer(title):
            before = title[start : found.start()]
            unit = unit_named_by(found[0]) or "m"
            start = found.end()
            words, is_quantity = set(words_of(before)), bool(re.search(r"\d\s*$", before))
            if re.search(r"(\d0s|tens|hundreds|thousands|tenths) of\s*$", before, re.IGNORECASE) or (
                is_quantity and set(words_of(title)) & {"unit", "units", "scale", "grid"}
            ):
                raise InputError(
                    f"the line {title[:80]!r} speaks of a scale. Write the positions in metres, and remove it."
                )
            if is_quantity:
                continue  # Such as "5 km north of the town".
            targets = [name for name, hints in (("plane", _PLANE_WORDS), ("height", HEIGHT_WORDS)) if words & hints]
            introduced = re.search(r"(\bin|[(\[:=])\s*$", before, re.IGNORECASE)
            closed = re.match(r"\s*([)\],;\"\t|(]|and\b|\.?\s*$)", title[start:])
            if introduced and closed and targets and not words & {"not", "range", "accuracy", "error", "spacing"}:
                for target in targets:
                    self.add(target, unit, f"the line {title[:80]!r}")
            else:
                self._unclear[unit] = title


def outliers(points: Array) -> Array:
    """Which points lie a hundred times further from the middle than most do."""
    from_middle = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    return np.asarray(from_middle > 100 * (np.median(from_middle) or np.inf))


def _may_be_degrees(points: Array) -> bool:
    """A site's own frame has its origin near the nodes. A map puts them far from it, even across a continent."""
    low, high, reach = points.min(0), points.max(0), np.abs(points).max(0)
    away = np.linalg.norm(np.maximum(np.maximum(low, -high), 0))
    size = np.linalg.norm(high - low)
    whole, coarse = (np.allclose(points, points.round(decimals), rtol=0, atol=1e-9) for decimals in (0, 3))
    continent = away > max(size / 2, 60 if whole else 30)
    return bool(reach.max() <= 180 and reach.min() <= 90 and (continent or away > size * (2 if coarse else 1)))
