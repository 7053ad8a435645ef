"""What the label of a column, or of a node's attribute, says about a position."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

METRES_IN = {
    "m": 1.0,
    "km": 1000.0,
    "cm": 0.01,
    "mm": 0.001,
    "ft": 0.3048,
    "inch": 0.0254,
    "yd": 0.9144,
    "mi": 1609.344,
}
UNIT_WORDS = {
    **{unit: unit for unit in METRES_IN},
    **{
        f"{prefix}{stem}{plural}": f"{prefix[:1]}m"
        for prefix in ("", "kilo", "centi", "milli")
        for stem in ("metre", "meter")
        for plural in ("", "s")
    },
    "inches": "inch",
    "feet": "ft",
    "foot": "ft",
    "yard": "yd",
    "yards": "yd",
    "mile": "mi",
    "miles": "mi",
    **dict.fromkeys(("deg", "degree", "degrees"), "degrees"),
}
HEIGHT_WORDS = frozenset(
    {"z", "alt", "altitude", "altitudes", "height", "heights", "hgt", "ele", "elev", "elevation", "elevations"}
    | {"agl", "asl", "msl", "amsl", "masl", "höhe", "hoehe", "altura", "altitud", "hauteur", "altezza"}
)
_AXES = {
    **dict.fromkeys(("x", "easting", "eastings"), "x"),
    **dict.fromkeys(("y", "northing", "northings"), "y"),
    **dict.fromkeys(("lat", "latitude"), "lat"),
    **dict.fromkeys(("lon", "lng", "long", "longitude"), "lon"),
    **dict.fromkeys(HEIGHT_WORDS, "z"),
}
_FILLERS = frozenset(
    {"pos", "position", "coord", "coordinate", "location", "gps", "utm", "wgs84", "decimal", "node"}
    | {"antenna", "mast", "above", "ground", "sea", "level"}
)
_PERHAPS_HEIGHTS = frozenset({"h", "ht", "depth", "floor", "storey"})
_BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"})
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


class Axis(NamedTuple):
    name: str  # x, y, z, lat or lon
    unit: str | None


def words_of(label: object) -> list[str]:
    """`posX (km)` gives pos, x and km."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(label)).lower())


@lru_cache(maxsize=4096)
def axis_of(label: str) -> Axis | None:
    """The axis that a label such as "X (km)" or "Antenna height in feet" names, if every word of it is understood."""
    words = words_of(re.sub(r"['\N{PRIME}]\s*[)\]]?$", " ft", re.sub(r'[(\[](in|")[)\]]', " inch", label)))
    units = [UNIT_WORDS[word] for word in words if word in UNIT_WORDS]
    axes = {_AXES.get(word, "") for word in words if word not in UNIT_WORDS and word not in _FILLERS and word != "in"}
    inches = "in" in words and not units
    if len(axes) != 1 or "" in axes or len(units) > 1 or inches:
        return None
    return Axis(axes.pop(), units[0] if units else None)


def plane_of(labels: Iterable[str]) -> tuple[str, str] | None:
    axes = {axis.name for axis in map(axis_of, labels) if axis}
    return next((plane for plane in (("lon", "lat"), ("x", "y")) if set(plane) <= axes), None)


def may_hold_heights(label: str, has_heights: bool) -> bool:
    """For a label that `axis_of` does not understand."""
    words = {word for word in words_of(label) if word not in UNIT_WORDS}
    return bool(words & HEIGHT_WORDS) or (bool(words) and words <= _PERHAPS_HEIGHTS and not has_heights)


def unit_named_by(value: object) -> str | None:
    return UNIT_WORDS.get(str(value).strip().lower())


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in _BLANKS
    return value is None or (isinstance(value, float) and math.isnan(value))


def is_number(value: object) -> bool:
    """With a decimal point or a decimal comma."""
    return bool(NUMBER.fullmatch(str(value)))
