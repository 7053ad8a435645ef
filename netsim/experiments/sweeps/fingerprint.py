"""Tells whether a point is the one that a folder holds: its scenario, and its users' code, files and weights."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from netsim.registry.user_code import file_of_users_module, names_code
from netsim.scenario import Part
from netsim.scenario.sections import Topology
from netsim.scenario.values import Section

_DEEPEST = 16


def fingerprint(value: Any) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(value, _DEEPEST, set()):
        digest.update((piece if isinstance(piece, bytes) else piece.encode(errors="replace")) + b"\0")
    return digest.hexdigest()[:16]


def _pieces(value: Any, depth: int, code_seen: set[int]) -> Iterator[str | bytes]:
    """Unlike a pickle, these are the same in every process."""
    if value is None or isinstance(value, str | int | float | bytes | range | Path):
        yield repr(value)
    elif isinstance(value, np.ndarray | np.generic):
        yield value.tobytes()
    elif isinstance(value, ModuleType):
        yield _content(file_of_users_module(value) or "") or b""
    elif depth and id(value) not in code_seen:
        if isinstance(value, type | FunctionType):
            code_seen.add(id(value))
        for inner in _insides(value):
            yield from _pieces(inner, depth - 1, code_seen)


def _insides(value: Any) -> list[Any]:
    if isinstance(value, Section):
        # Keys at their default are left out, so that a later release may add keys.
        given = [(name, item) for name, item in value if item != type(value).model_fields[name].default]
        return [*given, *([_content(value.file)] if isinstance(value, Topology) and value.file else [])]
    if isinstance(value, Part):
        file = value.kind.rpartition(":")[0] if names_code(value.kind) else value.options.get("path", value.kind)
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
        reached = (_if_users(item, value.__module__) for item in [*used.values(), *cells] if item is not value)
        return [value.__code__, value.__defaults__, *reached]
    if isinstance(value, type):
        own = [base for base in value.__mro__ if base is value or _if_users(base, value.__module__) is not None]
        members = (member for base in own for member in vars(base).items())
        return [
            value.__name__,
            [(name, item) for name, item in members if name[0] != "_" or isinstance(item, FunctionType)],
        ]
    if hasattr(value, "adj"):  # A networkx graph.
        return [list(value.nodes(data=True)), list(value.edges(data=True))]
    return [value.tolist()] if hasattr(value, "tolist") else [type(value), getattr(value, "__dict__", None)]


def _if_users(item: Any, home: str) -> Any:
    """Data and the user's own code count; a library's functions and classes do not."""
    module = getattr(item, "__module__", home)
    return item if module in (home, "__main__") or file_of_users_module(sys.modules.get(module)) else None


def _content(name: object) -> bytes | None:
    """Of a file, or of a trained folder's manifest, which names its weights by their checksum."""
    path = Path(str(name))
    file = path / "policy.json" if path.is_dir() else path
    return hashlib.sha256(file.read_bytes()).digest() if file.is_file() else None
