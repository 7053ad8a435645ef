"""Compiles the few loops that numpy cannot run fast enough."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
from platformdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., object])

# Lanes that a kernel works on at a time, so that its scratch rows stay in the first-level cache.
BLOCK = 256


def kernel(function: Function) -> Function:
    # A cache inside the package would outlive `pip uninstall`, and then hide a later editable install.
    users_choice = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = users_choice or user_cache_dir("covert-netsim")
    try:
        # Fused multiply-adds, but no reordering: a lane must give the same in a vector and in a scalar loop.
        return cast(Function, numba.njit(cache=True, error_model="numpy", nogil=True, fastmath={"contract"})(function))
    finally:
        numba.config.CACHE_DIR = users_choice


def inlined(function: Function) -> Function:
    """A piece of a kernel. Keep it in the kernel's file: the cache does not see edits elsewhere."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
