"""Atomic output that never overwrites unasked."""

import io
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from netsim import interrupts
from netsim.errors import InputError

MOST_BYTES = 16 * 2**20
_CHOOSE_ANOTHER = "Choose another folder, or remove it first."
_LOCK, _SCRATCH = ".lock", ".writing-"
_READER_WAITS_S = (0.01, 0.05, 0.2, 0.0)


class CannotWrite(InputError):
    """The system refused a write."""


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} already exists. Choose another name, or remove it first.")


def refuse_used_folder(path: Path, mend: str = _CHOOSE_ANOTHER) -> None:
    with _explained(path):
        if path.exists() and (not path.is_dir() or any(not _is_leftover(entry) for entry in path.iterdir())):
            raise InputError(f"{path} is already in use. {mend}")


def _is_leftover(entry: Path) -> bool:
    """Of a process that was killed before it had saved anything."""
    return entry.name == _LOCK or entry.name.startswith(_SCRATCH)


def make_empty_folder(path: Path, mend: str = _CHOOSE_ANOTHER) -> None:
    refuse_used_folder(path, mend)
    with _explained(path):
        path.mkdir(parents=True, exist_ok=True)


@contextmanager
def locked(folder: Path, holder: str) -> Iterator[None]:
    """Keep other processes out of a folder. The system lifts the lock if this one dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK)
    with _explained(folder):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"{folder} is in use by another {holder}. Wait for it, or choose another folder."
            ) from None
    try:
        yield
    finally:
        lock.release()


def claim_folder(path: Path, subfolder: str) -> None:
    """Take an empty folder by making a subfolder in it, which only one of two racing runs can do."""
    make_empty_folder(path)
    with _explained(path):
        (path / subfolder).mkdir()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write, which becomes `path` only if the block finishes."""
    with interrupts.held(), _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=path.parent))
        try:
            yield scratch / path.name
            for wait_s in _READER_WAITS_S:  # Windows replaces no file while another program reads it.
                with suppress(PermissionError):
                    return os.replace(scratch / path.name, path)
                time.sleep(wait_s)
            raise CannotWrite(f"Cannot replace {path}. If another program has it open, close it there and try again.")
        finally:
            shutil.rmtree(scratch)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder to fill, which becomes the new or empty folder `path` only if the block finishes."""
    with atomic(path.absolute()) as scratch:
        scratch.mkdir()
        yield scratch
        if path.is_dir():
            path.rmdir()


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise CannotWrite(f"Cannot write {path}: {cause}.") from error


def read_text(path: Path) -> str:
    """A user's file, in Unicode or as Windows saves it. The errors leave it to the caller to name the file."""
    from bs4 import UnicodeDammit

    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{getattr(error, 'strerror', error)}. Check the path.") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"larger than the limit of {MOST_BYTES // 2**20} MiB.")
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup
    return io.StringIO(text, newline=None).read()
