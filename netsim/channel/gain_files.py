"""Reads measured gains, as people save them. What could be read two ways is refused."""

import csv
import re
import statistics
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError, suggest
from netsim.files import read_text
from netsim.scenario import limits

Unit = Literal["power", "amplitude", "db"]
_PARTS = r"re|real|i|in.?phase", r"im|imag|imaginary|q|quadrature"
_COUNTING = r"|t|n|no|nr|#|id|idx|index|row|slot|sample|time|timestamp|date|datetime|unnamed.*"
_NO_VALUE = re.compile(r"#[A-Z/0]+[!?]|#?N/A", re.IGNORECASE)
_LOSS = r"loss|atten|(\b|_)pl(\b|_)"
_UNITS: dict[Unit, str] = {
    "db": r"(\b|_)db[mw]?(\b|_)|rssi",
    "power": r"squar|\^2|\*\*2|\|2|power|(mag|abs)_?(2|sq)",
    "amplitude": r"(\b|_)(amp|mag|abs|env)|\|h\|$",
}


def read_power_gains(path: Path, column: int | str | None, unit: Unit | None) -> Array:
    values, label = _from_npy(path, column) if path.suffix.lower() == ".npy" else _from_text(read_text(path), column)
    if len(values) < 2:
        raise InputError("it holds fewer than two gains.")
    if not np.isfinite(values).all():
        raise InputError(f"gain number {np.flatnonzero(~np.isfinite(values))[0] + 1} is not finite. Remove it.")
    if np.iscomplexobj(values):
        if unit not in (None, "amplitude"):
            raise InputError(f'unit = "{unit}": complex values are amplitudes. Leave the unit out.')
        values, unit = np.abs(values), "amplitude"
    unit = unit or next((name for name, words in _UNITS.items() if re.search(words, label.lower())), None)
    if unit is None and re.search(r"si?nr|rss", label.lower()):
        raise InputError(f'{label.strip()!r} could be linear or in dB. Say which: unit = "power" or "db".')
    unit = unit or "power"
    if re.search(_LOSS, label.lower()):
        if unit != "db" and values.min() <= 0:
            raise InputError(f'a linear loss cannot be {values.min():g}. If the values are in dB, give unit = "db".')
        values = -values if unit == "db" else values.min() / values
    if unit == "db":
        return np.asarray(10 ** ((values - values.max()) / 10))
    if values.min() < 0 and unit == "power":
        raise InputError(
            f'a power gain cannot be {values.min():g}. Say what the values are: unit = "db" or "amplitude".'
        )
    if not values.any():
        raise InputError("every gain is 0.")
    return np.asarray((values / np.abs(values).max()) ** (2 if unit == "amplitude" else 1))


def _from_npy(path: Path, column: int | str | None) -> tuple[Array, str]:
    try:
        table: Array = np.lib.format.open_memmap(path, "r")
    except (OSError, ValueError) as error:
        raise InputError(
            f"{getattr(error, 'strerror', None) or error}. Give a file of numbers from numpy.save."
        ) from None
    if table.dtype.kind not in "iufc" or np.squeeze(table).ndim > 2 or table.size > limits.RECORDED_GAINS:
        raise InputError(
            f"it holds {table.dtype} of shape {table.shape}. Give a column of up to {limits.RECORDED_GAINS:,} numbers."
        )
    table = np.squeeze(table).reshape(-1, 1) if np.squeeze(table).ndim < 2 else np.squeeze(table)
    (chosen,) = _chosen([f"column {number}" for number in range(table.shape[1])], column)
    return np.array(table[:, chosen], complex if table.dtype.kind == "c" else float), ""


def _from_text(text: str, column: int | str | None) -> tuple[Array, str]:
    numbered = enumerate(unicodedata.normalize("NFKC", text).split("\n"), start=1)
    lines = {number: line.strip(" ") for number, line in numbered if re.search(r"\w", line)}
    data = {number: line for number, line in lines.items() if not line.startswith("#") or _NO_VALUE.match(line)}
    separator = next((mark for mark in ";\t|," if sum(mark in line for line in data.values()) > len(data) / 2), " ")
    rows = {number: _cells(line if number in data else line.lstrip("# "), separator) for number, line in lines.items()}
    width = statistics.mode([len(rows[number]) for number in reversed(data)] or [0])
    first = next((number for number in data if _is_data(rows[number], width)), None)
    if first is None:
        raise InputError("found no numbers. Write one gain a line.")
    above = [
        cells if separator != " " or width > 1 else [" ".join(cells)]
        for number, cells in rows.items()
        if number < first
    ]
    header = next((cells for cells in reversed(above) if len(cells) >= width), None)
    below = [n for n in data if n >= first]
    if header is None and all(re.fullmatch(r"[+-]?\d+,\d+", data[number]) for number in below):
        raise InputError(
            f"line {first}: the comma in {lines[first]!r} could mark decimals or columns. Write decimals with a point."
        )
    labels = header or [f"column {number}" for number in range(width)]
    words = [
        at for at in range(width) if all(_number("".join(rows[number][at : at + 1])) is None for number in below[:100])
    ]
    chosen, values = _chosen(labels, column, words), []
    for number in below:
        cells = rows[number]
        values.append([_number(cells[at]) if at < len(cells) <= len(labels) else None for at in chosen])
        if None in values[-1]:
            raise InputError(
                f"line {number}: {lines[number][:60]!r} has no plain number for {labels[chosen[0]]!r}. Write it as in 0.25."
            )
    table = np.array(values)
    gains = table[:, 0] + 1j * table[:, 1] if len(chosen) == 2 else table[:, 0]
    return gains, " ".join([labels[chosen[0]], *(" ".join(cells) for cells in above if width == 1)])


def _cells(line: str, separator: str) -> list[str]:
    line = re.sub(r"(?<=\d) ([+-]) (?=[\d.]+(e[+-]?\d+)?[ij]\b)", r"\1", line)  # As MATLAB shows complex numbers.
    cells = (
        line.split() if separator == " " else next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    )
    cells = [cell.strip().strip('"') for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_data(cells: list[str], width: int) -> bool:
    """A title may hold a number too, but more words."""
    numbers = sum(_number(cell) is not None or bool(_NO_VALUE.fullmatch(cell)) for cell in cells)
    return numbers > 0 and (len(cells) == width or numbers == len(cells))


def _number(cell: str) -> float | complex | None:
    plain = cell.replace("\N{MINUS SIGN}", "-").replace(",", ".").replace(" ", "")
    try:
        return complex(re.sub(r"i(?=\)?$)", "j", plain)) if re.search(r"\d[ij]\)?$", plain) else float(plain)
    except ValueError:
        return None


def _chosen(labels: list[str], column: int | str | None, words: Sequence[int] = ()) -> list[int]:
    """One column, or a real and an imaginary one. Those in `words` hold no numbers."""
    folded = [label.strip().lower() for label in labels]
    if column is not None:
        places = {**{str(at): at for at in range(len(labels))}, **{label: at for at, label in enumerate(folded)}}
        if str(column).lower() not in places:
            raise InputError(f"it has no column {column!r}. {suggest(str(column), labels)}")
        return [places[str(column).lower()]]
    real, imaginary = (
        [at for at, label in enumerate(folded) if re.fullmatch(rf"(h.)?({part})(.h\)?)?", label)] for part in _PARTS
    )
    if len(real) == len(imaginary) == 1:
        return real + imaginary
    others = [
        at
        for at, label in enumerate(folded)
        if at not in words and not re.fullmatch(rf"({_COUNTING})([ _(\[].*)?", label)
    ]
    if not others:
        raise InputError(f"none of its columns looks like gains: {', '.join(labels[:6])}. Choose one with column = ...")
    if len(others) != 1:
        raise InputError(
            f"it has {len(labels):,} columns: {', '.join(labels[:6])}. Choose one with column = ..., "
            "or label a complex gain's two as real and imag."
        )
    return others
