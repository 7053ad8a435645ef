"""Identifies the data of a point: its scenario, its files and its weights. Code is judged by `sliver`."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from netsim.registry.entry_points import OUR_PACKAGES, is_third_party
from netsim.scenario import Part
from netsim.scenario.sections import Topology
from netsim.scenario.values import Section

_CODE = b"code"
_FORMER_DEFAULT = "constant-envelope"  # Of radio.waveform. Folders of version 1 left it out too.


class Fingerprint(NamedTuple):
    digest: str
    has_users_code: bool


def fingerprint(value: Any) -> Fingerprint:
    digest, has_code = hashlib.sha256(), False
    for piece in _pieces(value):
        digest.update(piece + b"\0")
        has_code |= piece is _CODE
    return Fingerprint(digest.hexdigest()[:16], has_code)


@cache
def source_digest() -> str:
    """Of netsim's own files, which a user of an editable install may change as well."""
    digest = hashlib.sha256()
    for spec in filter(None, map(find_spec, OUR_PACKAGES)):
        for path in sorted(Path(spec.origin or "").parent.rglob("*")):
            digest.update(path.read_bytes() if path.suffix in (".py", ".json") else b"")
    return digest.hexdigest()[:16]


def _pieces(value: Any) -> Iterator[bytes]:
    """Unlike a pickle, these are the same in every process."""
    if value is None or isinstance(value, str | int | float | bytes | range | Path):
        yield repr(value).encode(errors="replace")
    elif isinstance(value, np.ndarray | np.generic):
        yield value.tobytes()
    elif (insides := _insides(value)) is None:
        yield _CODE
    else:
        for inner in insides:
            yield from _pieces(inner)


def _insides(value: Any) -> list[Any] | None:
    """None for what is not plain data."""
    if isinstance(value, Section):
        # Keys at their default are left out, so that a later release may add keys.
        given = [
            (name, item) for name, item in value if item not in (value.known_keys()[name].default, _FORMER_DEFAULT)
        ]
        return [*given, *([_content(value.file)] if isinstance(value, Topology) and value.file else [])]
    if isinstance(value, Part):
        if value.instance is not None or is_third_party(value.kind):
            return [value.kind, value.options, object()]
        return [
            value.kind,
            value.options,
            None,
            _content(value.options.get("path") or value.options.get("file", value.kind)),
        ]
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: str(item[0]))
    if isinstance(value, list | tuple):
        return list(value)
    if hasattr(value, "adj"):  # A networkx graph.
        shared = [(key, item) for key, item in value.graph.items() if item and key != "name"]
        return [list(value.nodes(data=True)), list(value.edges(data=True)), *shared]
    return None


def _content(name: object) -> bytes | None:
    """Of a file, or of a trained folder's manifest, which names its weights by their checksum."""
    path = Path(str(name))
    file = path / "policy.json" if path.is_dir() else path
    return hashlib.sha256(file.read_bytes()).digest() if file.is_file() else None
