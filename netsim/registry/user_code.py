"""Loads `file.py:Name`. Only an argument that the user typed may come here, never the contents of a file."""

import importlib.util
import re
import sys
from pathlib import Path
from typing import Any

from netsim.errors import InputError, suggest


def names_code(text: object) -> bool:
    return isinstance(text, str) and re.search(r"\.py(:[^/\\]*)?$", text) is not None


def load_object(reference: str) -> Any:
    file, _, name = reference.rpartition(":")
    if reference.endswith(".py") or not name:
        raise InputError(f"{reference}: say what to take from the file, as {reference.rstrip(':')}:Name.")
    path = Path(file)
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    if (folder := str(path.absolute().parent)) not in sys.path:
        sys.path.append(folder)  # So that it can import its neighbours, as a script can.
    # Left out of sys.modules afterwards, so that its classes travel to workers by value.
    spec = importlib.util.spec_from_file_location(f"netsim_user_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    finally:
        del sys.modules[spec.name]
    if not hasattr(module, name):
        known = [key for key in vars(module) if not key.startswith("_")]
        raise InputError(f"{path} defines no {name}. {suggest(name, known)}")
    return getattr(module, name)
