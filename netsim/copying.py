"""Copies of users' parts. Each relay and each batch of lanes gets its own, so that none shares another's state."""

import copy
from typing import TypeVar

from netsim.errors import PartError

Part = TypeVar("Part")


def copy_of(part: Part) -> Part:
    try:
        return copy.deepcopy(part)
    except Exception as error:
        name = type(part).__name__
        culprit = next((f".{key}" for key, value in getattr(part, "__dict__", {}).items() if _resists(value)), "")
        raise PartError(
            f"{name}{culprit} cannot be copied ({error}), and a part is copied for each relay and each batch of lanes. "
            f"Keep locks and open files outside {name}; view.log writes to the trace."
        ) from None


def _resists(value: object) -> bool:
    try:
        copy.deepcopy(value)
    except Exception:
        return True
    return False
