"""Reads nodes from CSV or plain columns, as people save them. What could be read two ways is refused."""

import csv
import io
import re

import networkx as nx
import pandas as pd

from netsim.errors import InputError
from netsim.scenario import limits
from netsim.topology.labels import NUMBER, axis_of, is_blank, may_hold_heights, plane_of, unit_named_by
from netsim.topology.roles import holds_roles

_SEPARATORS = (";", "\t", "|", r"\s+", ",")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_HEADER_WITHIN = 30
_ADD_HEADER = "Put a header above the columns, such as name,x,y or name,latitude,longitude."


def read_columns(text: str) -> nx.Graph:
    if text.count("\n") > limits.NODES_IN_FILE:
        raise InputError(f"it has more than the limit of {limits.NODES_IN_FILE:,} lines.")
    lines = {number: line.strip(" ") for number, line in enumerate(text.split("\n"), start=1) if re.search(r"\w", line)}
    for number, line in lines.items():
        if line.count('"') % 2 and re.search(r'(^|[,;\t])"[^"]*$', line):
            raise InputError(f"line {number}: a quoted cell runs over more than one line. Take the line break out.")
    data = {number: line for number, line in lines.items() if not line.startswith("#")}
    # numpy writes its header as a comment, so one counts if there is no other.
    comments = {number: line.lstrip("# ") for number, line in lines.items() if number < min(data, default=0)}
    first, separator, header = _header(data) or _header_in_comment(comments, data) or _first_row(data)
    rows = {number: line for number, line in data.items() if number >= first}
    for number, line in lines.items():
        if number >= first and re.match(r"#\d", line):
            raise InputError(
                f'line {number} could be a node or a comment. Start a comment with "# ", or quote the name.'
            )
    if not rows:
        raise InputError("it lists no nodes.")
    table = _parse(rows, separator)
    table.columns = _fitted(header, table) if header else _plain_labels(table)
    table = _without_row_of_units(table)
    axes = [label for label in table.columns if axis_of(label)]
    name_label = _name_label(table)
    names = table.pop(name_label) if name_label else pd.Series(map(str, range(1, len(table) + 1)), table.index)
    table[axes] = _numbers(table[axes])
    if names.duplicated().any() or (names == "").any():
        line = names.index[names.duplicated() | (names == "")][0]
        raise InputError(f"line {line}: the name {names[line]!r} is empty or used twice. Give each node its own.")
    if (sums := names.str.fullmatch(r"totals?|sum|mean|average", case=False)).any():
        raise InputError(f"line {names.index[sums][0]} looks like a row of totals, not a node. Remove or rename it.")
    titles = [line for number, line in lines.items() if number not in rows and not _is_header(line, header)]
    titles += [rows[number] for number in table.index[table[axes].map(is_blank).all(axis=1)]]  # Such as a footnote.
    graph = nx.Graph(title_lines=titles, line_numbers=dict(zip(names, names.index, strict=True)))
    filled = [label for label in table.columns if label in axes or (table[label] != "").any()]
    graph.add_nodes_from(zip(names, table[filled].to_dict("records"), strict=True))
    return graph


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split() if len(separator) > 1 else next(csv.reader([line], delimiter=separator))
    cells = [cell.strip().strip('"') for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _header(lines: dict[int, str]) -> tuple[int, str, list[str]] | None:
    """The last, so that a title such as "x y positions" is not taken for it."""
    for number, line in reversed(list(lines.items())[:_HEADER_WITHIN]):
        for separator in (";", "\t", "|", ",", r"\s+"):
            if plane_of(cells := _cells(line, separator)):
                return number + 1, separator, cells
    return None


def _is_header(line: str, header: list[str] | None) -> bool:
    return header is not None and all(label in line for label in header) and _header({0: line.lstrip("# ")}) is not None


def _header_in_comment(comments: dict[int, str], data: dict[int, str]) -> tuple[int, str, list[str]] | None:
    found = _header(comments)
    if found is None:
        return None
    first, separator, _ = _first_row(data)
    if len(_cells(data[first], separator)) != len(found[2]):
        raise InputError(f"line {found[0] - 1} names coordinates, but does not fit the columns. {_ADD_HEADER}")
    return first, separator, found[2]


def _first_row(lines: dict[int, str]) -> tuple[int, str, None]:
    """Lines above the first one of numbers are a title, unless they look like a header or a broken row."""
    above: list[str] = []
    for number, line in list(lines.items())[:_HEADER_WITHIN]:
        for separator in _SEPARATORS:
            cells = _cells(line, separator)
            if 2 <= len(cells) <= 4 and all(NUMBER.fullmatch(cell) for cell in cells[len(cells) > 2 :]):
                if any(len(_cells(title, separator)) == len(cells) or NUMBER.match(title) for title in above):
                    raise InputError(
                        f"cannot tell whether {above[-1][:60]!r}, above line {number}, is a node, a header "
                        f"or a title: it names no x and y in a known unit. {_ADD_HEADER}"
                    )
                return number, separator, None
        above.append(line)
    raise InputError(f"found no positions, or none in a known unit. {_ADD_HEADER}")


def _parse(rows: dict[int, str], separator: str) -> pd.DataFrame:
    width = max(
        len(re.split(re.escape(separator) if len(separator) == 1 else separator, line)) for line in rows.values()
    )
    if width > 1000:
        raise InputError("it has more than the limit of 1,000 columns.")
    text = io.StringIO("\n".join(rows.values()))
    table = pd.read_csv(
        text, sep=separator, names=range(width), dtype=str, keep_default_na=False, skipinitialspace=True
    )
    if len(table) != len(rows):
        raise InputError("a quoted cell runs over more than one line. Keep each node on a line of its own.")
    table = table.fillna("").map(str.strip).set_axis(list(rows))
    used = [column for column in table if (table[column] != "").any()]
    return table.loc[:, : max(used, default=0)]


def _fitted(header: list[str], table: pd.DataFrame) -> list[str]:
    if table.shape[1] > len(header):
        line = table.index[table[table.shape[1] - 1] != ""][0]
        raise InputError(
            f"line {line} has more cells than the header. With decimal commas, separate the columns by semicolons."
        )
    for column in range(table.shape[1], len(header)):
        table[column] = ""
    labels = [label or f"column {place + 1}" for place, label in enumerate(header)]
    # A space keeps a repeated label apart, and leaves its meaning as it is.
    return [label + " " * labels[:place].count(label) for place, label in enumerate(labels)]


def _plain_labels(table: pd.DataFrame) -> list[str]:
    first, width = table[0], table.shape[1]
    if width == 2:
        return ["x", "y"]
    counted = set(first) in ({str(number + start) for number in range(len(first))} for start in (0, 1))
    if width > 4 or not (counted or not all(map(NUMBER.fullmatch, first))):
        raise InputError(f"cannot tell which columns are the names and which the coordinates. {_ADD_HEADER}")
    return ["name", "x", "y", "z"][:width]


def _without_row_of_units(table: pd.DataFrame) -> pd.DataFrame:
    """A row of units under the header goes into the labels."""
    first = table.iloc[0].str.strip("()[] ")
    units = {label: first[label] for label in table.columns if axis_of(label) and first[label]}
    if len(table) < 2 or not units or not all(map(unit_named_by, units.values())):
        return table
    return table.iloc[1:].rename(columns={label: f"{label} ({unit})" for label, unit in units.items()})


def _numbers(cells: pd.DataFrame) -> pd.DataFrame:
    """Blank cells stay as they are: they matter only for a node that takes part."""
    every = cells.stack().str.replace("\N{MINUS SIGN}", "-")
    filled = every[~every.map(is_blank)]
    for (line, column), cell in filled.items():
        if not NUMBER.fullmatch(cell):
            raise InputError(f"line {line}: {column} = {cell!r} is not a plain number. Write it as in -12.5.")
    commas = filled[filled.str.contains(",")]
    if len(commas) and (filled.str.contains(".", regex=False).any() or all(map(_THOUSANDS.fullmatch, commas))):
        raise InputError(
            f"line {commas.index[0][0]}: the comma in {commas.iloc[0]!r} could mark decimals or thousands. "
            "Write decimals with a point, and no thousands mark."
        )
    return every.str.replace(",", ".").unstack()[cells.columns]


def _name_label(table: pd.DataFrame) -> str | None:
    """A column that is labelled as one of names, or else one that could be nothing else."""
    others = [label for label in table.columns if not axis_of(label) and (table[label] != "").any()]
    for pattern in (r"name|node|label", r"(.*[ _-])?(name|id)|\w*id|mac"):
        if named := [label for label in others if re.fullmatch(pattern, label, re.IGNORECASE)]:
            return str(named[0])
    possible = [
        label
        for label in others
        if not (label.lower() == "role" or holds_roles(table[label]) or may_hold_heights(label, False))
        and not all(map(unit_named_by, table[label]))
        and (
            label == table.columns[0]
            or (table[label].is_unique and not table[label].str.fullmatch(r"-?\d*[.,]\d+").any())
        )
    ]
    return min(possible, key=lambda label: label.lower() == "index", default=None)
