"""Atomic output that never overwrites unasked."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from netsim.errors import InputError

MOST_BYTES = 16 * 2**20
_CHOOSE_ANOTHER = "Choose another folder, or remove it first."


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} already exists. Choose another name, or remove it first.")


def refuse_used_folder(path: Path, mend: str = _CHOOSE_ANOTHER) -> None:
    with _explained(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{path} is already in use. {mend}")


def make_empty_folder(path: Path, mend: str = _CHOOSE_ANOTHER) -> None:
    refuse_used_folder(path, mend)
    with _explained(path):
        path.mkdir(parents=True, exist_ok=True)


def claim_folder(path: Path, subfolder: str) -> None:
    """Take an empty folder by making a subfolder in it, which only one of two racing runs can do."""
    make_empty_folder(path)
    with _explained(path):
        (path / subfolder).mkdir()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write, which becomes `path` only if the block finishes."""
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".writing-", dir=path.parent))
        try:
            yield scratch / path.name
            os.replace(scratch / path.name, path)
        finally:
            shutil.rmtree(scratch)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise InputError(f"Cannot write {path}: {cause}.") from error


def read_text(path: Path) -> str:
    """A user's file. The errors leave it to the caller to name the file."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) <= MOST_BYTES:
            return content
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{getattr(error, 'strerror', error)}. Check the path.") from None
    raise InputError(f"larger than the limit of {MOST_BYTES // 2**20} MiB.")
