"""Finds positions among the nodes' attributes, and turns them into metres."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.scenario import limits
from netsim.topology.labels import METRES_IN, axis_of, is_blank, may_hold_heights, plane_of
from netsim.topology.nodes import NodeTable
from netsim.topology.units import StatedUnits, outliers, unit_column_is_for

EARTH_RADIUS_M = 6_371_000.0
_STRAY_M = 1e6


class _Place(NamedTuple):
    """A node's position as the file has it."""

    point: tuple[float, float]
    height: float | None
    labels: list[str]  # With the height's last, if it has one.


def positions_m(
    table: NodeTable, used: Collection[str], unit: str | None, title_lines: Iterable[str]
) -> dict[str, tuple[float, ...]]:
    """x, y and z of the used nodes. All that have a position fix the frame, so that choosing other roles moves none."""
    places = {}
    for name, row in table.rows.items():
        try:
            places[name] = _place(row)
        except InputError as error:
            if name in used:
                raise InputError(f"{table.where(name)}: {error}") from None
    units = _stated_units(table, places, unit, title_lines)
    points = np.array([place.point for place in places.values()])
    plane_unit = units.of_plane(points)
    in_space = _on_the_globe(points) if plane_unit == "degrees" else points * METRES_IN[plane_unit]
    stray = _strays(in_space)
    for name in (name for name, far in zip(places, stray, strict=True) if far and name in used):
        raise InputError(
            f"{table.where(name)}: at {places[name].point}, it lies over {_STRAY_M / 1000:,.0f} km from the others. "
            "Correct its position, or leave it out."
        )
    flat = dict(zip(np.array(list(places), object)[~stray], _flattened(in_space[~stray]).tolist(), strict=True))
    heights = _heights_m(table, {name: places[name] for name in used}, units, plane_unit)
    positions = {name: (*flat[name], heights[name]) for name in used}
    if np.abs(list(positions.values())).max() > limits.COORDINATE_M:
        raise InputError(f"a position lies beyond the limit of {limits.COORDINATE_M:g} m. Check the unit.")
    return positions


def _place(row: Mapping[str, Any]) -> _Place:
    given = [label for label, value in row.items() if not is_blank(value)]
    packed = next((label for label in given if label.lower() in ("pos", "position")), None)
    plane = plane_of(given) or (None if packed else plane_of(row))
    if plane:
        labels = [_label_of(axis, row) for axis in plane]
        numbers = [_number(label, row[label]) for label in labels]
    elif packed:
        value = row[packed]
        parts = value.strip("()[]! ").split(",") if isinstance(value, str) else value
        labels = [packed]
        numbers = [_number(packed, part) for part in parts] if np.iterable(parts) else []
    if not (plane or packed) or len(numbers) not in (2, 3):
        raise InputError("it has no usable position. Give it x and y, latitude and longitude, or pos.")
    if any((axis := axis_of(label)) and axis.name == "z" for label in given):
        labels.append(_label_of("z", given))
        numbers.append(_number(labels[-1], row[labels[-1]]))
    if len(set(numbers[2:])) > 1:
        raise InputError(f"{' and '.join(labels)} give two heights. List one in topology.ignore.")
    return _Place((numbers[0], numbers[1]), numbers[2] if numbers[2:] else None, labels)


def _label_of(name: str, among: Iterable[str]) -> str:
    labels = [label for label in among if (axis := axis_of(label)) and axis.name == name]
    if len(labels) > 1:
        raise InputError(
            f"{' and '.join(labels)} give the same coordinate. Keep one, or list the other in topology.ignore."
        )
    return labels[0]


def _number(label: str, value: Any) -> float:
    try:
        if abs(number := float(value)) < 1e15:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{label} = {value!r:.60} is not a plain number. Write it as in -12.5.")


def _stated_units(
    table: NodeTable, places: Mapping[str, _Place], unit: str | None, titles: Iterable[str]
) -> StatedUnits:
    labels = dict.fromkeys(label for place in places.values() for label in place.labels)
    table.use(*labels)
    columns = {label: target for label in table.unused if (target := unit_column_is_for(label, table.values(label)))}
    table.use(*columns)
    in_degrees = plane_of(labels) == ("lon", "lat")
    units = StatedUnits(unit, titles)
    units.add_labels(labels)
    for name in places:
        # Beside latitude and longitude, a unit of length can only be that of the heights.
        units.add_columns(columns, table.rows[name], lengths_are_heights=in_degrees)
    return units


def _heights_m(table: NodeTable, places: Mapping[str, _Place], units: StatedUnits, plane_unit: str) -> dict[str, float]:
    raised = [place for place in places.values() if place.height is not None]
    for label in table.unused:
        if not axis_of(label) and table.values(label) and may_hold_heights(label, bool(raised)):
            raise InputError(
                f'{label!r} may hold heights. If so, label it z, with its unit as in "z (ft)"; '
                "if not, list it in topology.ignore."
            )
    if not raised:
        return dict.fromkeys(places, 0.0)
    label = raised[0].labels[-1]
    for name, place in places.items():
        # In a site's own frame, a node that mentions no height is on the ground. On a map, 0 is far below it.
        if place.height is None and ((label in table.rows[name] and axis_of(label)) or plane_unit == "degrees"):
            raise InputError(f"{table.where(name)}: it has no {label}, though other nodes have. Give it one.")
    metres = METRES_IN[units.of_heights(label, plane_unit)]
    return {name: (place.height or 0.0) * metres for name, place in places.items()}


def _strays(points_m: Array) -> Array:
    """Which nodes lie far from all others, as a receiver with no fix does. A few may do so together."""
    from_centre = np.linalg.norm(points_m - np.median(points_m, axis=0), axis=1)
    if from_centre.max() < _STRAY_M:
        return np.zeros(len(points_m), bool)
    from scipy.spatial import KDTree

    spots, spot_of = np.unique(points_m, axis=0, return_inverse=True)
    to_nearest = KDTree(spots).query(spots, 2)[0][spot_of, 1]
    return np.asarray((to_nearest > 2 * _STRAY_M) | ((from_centre > _STRAY_M) & outliers(points_m)))


def _on_the_globe(degrees: Array) -> Array:
    """(nodes, 3) metres from the Earth's centre."""
    if (np.abs(degrees) > [360, 90]).any():
        raise InputError(
            "a latitude lies beyond 90 degrees, or a longitude beyond 360. Longitude must come first, as x."
        )
    longitude, latitude = np.radians(degrees.T)
    unit = [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    return np.asarray(EARTH_RADIUS_M * np.column_stack(unit))


def _flattened(points_m: Array) -> Array:
    """Points on the globe become east and north of their centre, by the azimuthal equidistant projection."""
    if points_m.shape[1] == 2:
        return points_m
    unit = points_m / EARTH_RADIUS_M
    up = unit.mean(0)
    if (unit @ up).min() <= 0.5 * np.linalg.norm(up):
        raise InputError("the nodes are spread over too much of the Earth to lie in a plane. Check the coordinates.")
    up /= np.linalg.norm(up)
    bearing = np.arctan2(up[1], up[0])
    east = np.array([-np.sin(bearing), np.cos(bearing), 0])
    flat = unit @ np.column_stack([east, np.cross(up, east)])
    angle = np.arctan2(np.linalg.norm(flat, axis=1), unit @ up)
    return np.asarray(flat * (EARTH_RADIUS_M / np.sinc(angle / np.pi))[:, None])
