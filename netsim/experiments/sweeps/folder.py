"""A sweep's folder: `sweep.json`, and one file for each finished point."""

import json
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from netsim.errors import InputError
from netsim.experiments.sweeps.fingerprint import Fingerprint
from netsim.files import make_empty_folder, write_text

_FILE = "sweep.json"
OTHER_CODE = "another scenario, or other code or weights"


class SweepManifest(BaseModel):
    format_version: Literal[1, 2] = 2
    netsim_version: str
    options: dict[str, Any]
    labels: list[dict[str, Any]]
    fingerprints: list[str]


class SavedPoint(BaseModel):
    result: dict[str, Any]
    sliver: str | None = None  # For a point with a user's code.
    netsim_version: str
    source_digest: str | None = None


class SweepFolder:
    """Opens a folder that holds a sweep of these very data, or starts a new one."""

    def __init__(
        self, folder: Path, options: dict[str, Any], labels: list[dict[str, Any]], fingerprints: Sequence[Fingerprint]
    ) -> None:
        self.folder = folder
        digests = [fingerprint.digest for fingerprint in fingerprints]
        wanted = SweepManifest(netsim_version=this_version(), options=options, labels=labels, fingerprints=digests)
        self._stored = wanted = SweepManifest.model_validate_json(wanted.model_dump_json(fallback=str))
        if not (folder / _FILE).is_file():
            make_empty_folder(folder)
            write_text(folder / _FILE, wanted.model_dump_json(indent=1) + "\n")
            return
        try:
            self._stored = stored = SweepManifest.model_validate_json((folder / _FILE).read_bytes())
        except ValidationError:
            raise InputError(f"{folder / _FILE} is damaged, or from a later netsim. Choose another folder.") from None
        differences = [
            f"{name} {value}" for name, value in stored.options.items() if str(wanted.options.get(name)) != str(value)
        ]
        if stored.labels != wanted.labels or len(stored.fingerprints) != len(labels):
            differences.append("other points")
        elif not differences and any(
            # Version 1 mixed code into the digest. Such a point has no sliver, and is checked by running it whole.
            now.digest != then and not (now.has_users_code and stored.format_version == 1)
            for now, then in zip(fingerprints, stored.fingerprints, strict=True)
        ):
            differences.append(OTHER_CODE)
        if differences:
            raise self.different(", ".join(differences))

    def different(self, how: str) -> InputError:
        return InputError(f"{self.folder} holds a different sweep, with {how}. Choose another folder.")

    def finished(self) -> dict[int, SavedPoint]:
        """By point. A point whose file is damaged is run again."""
        points = {}
        for number, expected in enumerate(self._stored.fingerprints):
            try:
                saved = json.loads(self._path(number).read_bytes())
                if saved["fingerprint"] == expected:
                    points[number] = SavedPoint(**{"netsim_version": self._stored.netsim_version, **saved})
            except (OSError, ValueError, KeyError, TypeError):
                continue
        return points

    def save(self, number: int, point: SavedPoint) -> None:
        saved = {"fingerprint": self._stored.fingerprints[number], **dict(point)}
        write_text(self._path(number), json.dumps(saved, default=str) + "\n")

    def _path(self, number: int) -> Path:
        return self.folder / "points" / f"{number:05}.json"


@cache
def this_version() -> str:
    return version("covert-netsim")
