"""Finds positions among a node's attributes, and turns them into metres."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.scenario import limits

EARTH_RADIUS_M = 6_371_000.0
METRES_IN = {"m": 1.0, "km": 1000.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
_AXES = {"x": "x", "y": "y", "z": "z", "alt": "z", "altitude": "z", "height": "z", "elevation": "z"}
_AXES |= {"lat": "lat", "latitude": "lat", "lon": "lon", "lng": "lon", "long": "lon", "longitude": "lon"}
_UNIT_WORDS = {
    **{unit: unit for unit in METRES_IN},
    "metres": "m",
    "meters": "m",
    "deg": "degrees",
    "degrees": "degrees",
}


def axis_of(label: object) -> tuple[str, str | None] | None:
    """The axis that a label such as "X (km)" or "Latitude" names, and its unit if it gives one."""
    axis, *unit = re.findall(r"[^\W_]+", str(label).lower()) or [""]
    if axis not in _AXES or len(unit) > 1 or (unit and unit[0] not in _UNIT_WORDS):
        return None
    return _AXES[axis], _UNIT_WORDS[unit[0]] if unit else None


def plane_of(labels: Iterable[object]) -> tuple[str, str] | None:
    axes = {found[0] for found in map(axis_of, labels) if found}
    return next((plane for plane in (("lon", "lat"), ("x", "y")) if set(plane) <= axes), None)


def positions_m(nodes: Mapping[str, Mapping[Any, Any]], unit: str | None) -> Array:
    """(nodes, 3). `unit` is the scenario's `topology.unit`."""
    raw, units = zip(*(raw_position(name, attributes) for name, attributes in nodes.items()), strict=True)
    points, stated = np.array(raw), {own for own, _ in units} | {unit}
    if len(stated - {None}) > 1:
        raise InputError(
            f"positions are given in {' and '.join(sorted(map(str, stated - {None})))}. Use one unit; check topology.unit."
        )
    unit = next(iter(stated - {None}), None)
    if unit is None and _may_be_degrees(points[:, :2]):
        raise InputError(
            'the positions could be metres or degrees. Set topology.unit to "m", "km", or "degrees" if longitude is first.'
        )
    flat = _projected(points[:, :2]) if unit == "degrees" else points[:, :2] * METRES_IN[unit or "m"]
    height = points[:, 2] * [METRES_IN.get(own or unit or "m", 1.0) for _, own in units]
    metres = np.column_stack([flat, height])
    if np.abs(metres).max() > limits.COORDINATE_M:
        raise InputError(f"a position lies beyond the limit of {limits.COORDINATE_M:g} m. Check the unit.")
    return metres


def raw_position(name: str, attributes: Mapping[Any, Any]) -> tuple[list[float], tuple[Any, Any]]:
    """Three numbers, and the stated units of the first two and of the height."""
    found = {axis[0]: (value, axis[1]) for label, value in attributes.items() if (axis := axis_of(label))}
    plane, packed = plane_of(attributes), attributes.get("pos", attributes.get("position"))
    try:
        if plane:
            (first, unit), (second, other_unit), (height, height_unit) = (
                *(found[axis] for axis in plane),
                found.get("z", (0, None)),
            )
            if unit and other_unit and unit != other_unit:
                raise ValueError
            values, units = (
                [first, second, height],
                ("degrees" if "lat" in plane else unit or other_unit, height_unit),
            )
        else:
            values, units = packed.split(",") if isinstance(packed, str) else list(packed), (None, None)
        numbers = [float(value) for value in values]
        if len(numbers) in (2, 3) and (np.abs(numbers) < 1e15).all():
            return [*numbers, 0.0][:3], units
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"node {name!r} has no usable position. Give it x and y, latitude and longitude, or pos.")


def _may_be_degrees(points: Array) -> bool:
    """A site's own frame has its origin near the nodes. Degrees put them far from it, with many decimals."""
    low, high = points.min(0), points.max(0)
    reach = np.abs(points).max(0)
    away, size = np.linalg.norm(np.maximum(np.maximum(low, -high), 0)), np.linalg.norm(high - low)
    fine = not np.allclose(points, points.round(3), rtol=0, atol=1e-9)
    return bool(reach.max() <= 180 and reach.min() <= 90 and away > size * (1 if fine else 2))


def _projected(degrees: Array) -> Array:
    """East and north of the nodes' centre, by the azimuthal equidistant projection."""
    if (np.abs(degrees) > [360, 90]).any():
        raise InputError(
            "a latitude lies beyond 90 degrees, or a longitude beyond 360. Longitude must come first, as x."
        )
    longitude, latitude = np.radians(degrees.T)
    unit = np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )
    up = unit.mean(0)
    if (unit @ up).min() <= 0.5 * np.linalg.norm(up):
        raise InputError("the nodes are spread over too much of the Earth to lie in a plane. Check the coordinates.")
    up /= np.linalg.norm(up)
    bearing = np.arctan2(up[1], up[0])
    east = np.array([-np.sin(bearing), np.cos(bearing), 0])
    flat = unit @ np.column_stack([east, np.cross(up, east)])
    angle = np.arctan2(np.linalg.norm(flat, axis=1), unit @ up)
    return np.asarray(flat * (EARTH_RADIUS_M / np.sinc(angle / np.pi))[:, None])
