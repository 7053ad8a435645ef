"""Tells whether a point is the one that a folder holds: its scenario, and its users' code, files and weights."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from netsim.registry.user_code import names_code
from netsim.scenario import Part
from netsim.scenario.sections import Topology
from netsim.scenario.values import Section

_DEEPEST = 12


def fingerprint(value: Any) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(value, _DEEPEST):
        digest.update((piece if isinstance(piece, bytes) else piece.encode(errors="replace")) + b"\0")
    return digest.hexdigest()[:16]


def _pieces(value: Any, depth: int) -> Iterator[str | bytes]:
    """Unlike a pickle, these are the same in every process."""
    if value is None or isinstance(value, str | int | float | bytes | range | Path):
        yield repr(value)
    elif isinstance(value, np.ndarray | np.generic):
        yield value.tobytes()
    elif depth and not isinstance(value, ModuleType):
        for inner in _insides(value):
            yield from _pieces(inner, depth - 1)


def _insides(value: Any) -> list[Any]:
    if isinstance(value, Section):
        # Keys at their default are left out, so that a later release may add keys.
        given = [(name, item) for name, item in value if item != type(value).model_fields[name].default]
        return [*given, *([_content(value.file)] if isinstance(value, Topology) and value.file else [])]
    if isinstance(value, Part):
        file = (
            value.kind.rpartition(":")[0] if names_code(value.kind) else value.options.get("path", value.kind)
        )
        return [value.kind, value.options, value.instance, _content(file)]
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: str(item[0]))
    if isinstance(value, list | tuple | set | frozenset):
        return list(value) if isinstance(value, list | tuple) else sorted(value, key=str)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, FunctionType):
        used = {name: value.__globals__.get(name) for name in value.__code__.co_names}
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        own = [item for item in [*used.values(), *cells] if not isinstance(item, type) and item is not value]
        return [
            value.__code__,
            value.__defaults__,
            [item for item in own if getattr(item, "__module__", value.__module__) == value.__module__],
        ]
    if isinstance(value, type):
        own = [base for base in value.__mro__ if base.__module__ in (value.__module__, "__main__")]
        return [
            value.__name__,
            [
                (name, item)
                for base in own
                for name, item in vars(base).items()
                if name == "__init__" or name[0] != "_" or isinstance(item, FunctionType)
            ],
        ]
    if hasattr(value, "adj"):  # A networkx graph.
        return [list(value.nodes(data=True)), list(value.edges(data=True))]
    return [value.tolist()] if hasattr(value, "tolist") else [type(value), getattr(value, "__dict__", None)]


def _content(name: object) -> bytes | None:
    """Of a file, or of a trained folder's manifest, which names its weights by their checksum."""
    path = Path(str(name))
    file = path / "policy.json" if path.is_dir() else path
    return hashlib.sha256(file.read_bytes()).digest() if file.is_file() else None
