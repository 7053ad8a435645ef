"""Compiles the few loops that numpy cannot run fast enough."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache
from platformdirs import user_cache_dir

from netsim import interrupts

Function = TypeVar("Function", bound=Callable[..., object])

# Lanes that a kernel works on at a time, so that its scratch rows stay in the first-level cache.
BLOCK = 256
_LOCK_WAIT_S = 10


def kernel(function: Function) -> Function:
    """Compiled when it is first called, and cached on disk."""
    compiled = _compiled(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        try:
            return compiled(*arguments)
        except SystemError as error:
            # numba runs Python code to hand arrays back, and reports what a signal raises there as this.
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None

    return cast(Function, call)


def _compiled(function: Function) -> Function:
    # Fused multiply-adds, but no reordering: a lane must give the same in a vector and in a scalar loop.
    compiled = numba.njit(error_model="numpy", nogil=True, fastmath={"contract"})(function)
    # A cache inside the package would outlive `pip uninstall`, and then hide a later editable install.
    users_choice = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = users_choice or user_cache_dir("covert-netsim")
    try:
        with suppress(RuntimeError):  # No folder can be written, so each process compiles for itself.
            compiled._cache = _SharedCache(function)
    finally:
        numba.config.CACHE_DIR = users_choice
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A piece of a kernel. The cache sees edits only in the kernel's own file, so keep it there unless it never changes."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


class _SharedCache(FunctionCache):  # type: ignore[misc]
    """numba numbers its files without a lock, so two workers could file different code under one number.

    The cache only saves time: whatever goes wrong with it, the kernel is compiled instead.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with interrupts.held(), suppress(Exception), self._lock():
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, code: Any) -> None:
        with interrupts.held(), suppress(Exception), self._lock():
            super().save_overload(signature, code)

    def _lock(self) -> FileLock:
        return FileLock(Path(self.cache_path, "lock"), timeout=_LOCK_WAIT_S)
