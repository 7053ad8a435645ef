"""A task as bytes for a worker. Users' own modules travel inside it, and installed libraries by name."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import distributions
from typing import Any

from netsim.errors import InputError
from netsim.registry.entry_points import OUR_PACKAGES
from netsim.threads import using_cores


def packed(task: Callable[[], object]) -> bytes:
    import cloudpickle

    by_value = cloudpickle.list_registry_pickle_by_value()
    own = [module for name, module in list(sys.modules.items()) if name not in by_value and _is_users(name, module)]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(task))
    except (TypeError, cloudpickle.pickle.PicklingError) as error:
        raise InputError(
            f"A part cannot be sent to workers ({error}). Keep open files and locks out of its module, or use one job."
        ) from None
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def unpack_and_run(task: bytes, folder: str | None = None, import_path: Sequence[str] = ()) -> Any:
    """A worker on this machine follows its parent's folder and import path, which may have changed since it began."""
    import cloudpickle

    if folder is not None:
        os.chdir(folder)
        sys.path[:] = import_path
    with using_cores(1):
        return cloudpickle.loads(task)()


def _is_users(name: str, module: object) -> bool:
    attributes = getattr(module, "__dict__", {})
    file, package = attributes.get("__file__"), name.partition(".")[0]
    if attributes.get("__name__") != name or not (isinstance(file, str) and file.endswith(".py")):
        return False
    if package in (*OUR_PACKAGES, "__main__") or file.startswith(_python_folders()):
        return False
    return package not in _installed_names(tuple(sys.path))


@cache
def _python_folders() -> tuple[str, ...]:
    return tuple(
        os.path.join(prefix, folder, "")
        for prefix in (sys.prefix, sys.base_prefix)
        for folder in ("lib", "lib64", "Lib")
    )


@cache
def _installed_names(import_path: tuple[str, ...]) -> frozenset[str]:
    """The top-level names of what installers have put on the path, wherever that is. An editable install has none."""
    records = (package.read_text("RECORD") or "" for package in distributions(path=list(import_path)))
    return frozenset(line.partition("/")[0].partition(".")[0] for record in records for line in record.splitlines())
