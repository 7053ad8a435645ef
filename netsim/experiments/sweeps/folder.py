"""A sweep's folder: `sweep.json`, and one file for each finished point."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from netsim.errors import InputError
from netsim.files import make_empty_folder, write_text

_FILE = "sweep.json"


class SweepManifest(BaseModel):
    format_version: Literal[1] = 1
    netsim_version: str
    options: dict[str, Any]
    labels: list[dict[str, Any]]
    fingerprints: list[str]


class SweepFolder:
    """Opens a folder that holds this very sweep, or starts a new one."""

    def __init__(
        self, folder: Path, options: dict[str, Any], labels: list[dict[str, Any]], fingerprints: list[str]
    ) -> None:
        self.folder = folder
        wanted = SweepManifest(
            netsim_version=version("covert-netsim"), options=options, labels=labels, fingerprints=fingerprints
        )
        self._wanted = wanted = SweepManifest.model_validate_json(wanted.model_dump_json(fallback=str))
        if not (folder / _FILE).is_file():
            make_empty_folder(folder)
            write_text(folder / _FILE, wanted.model_dump_json(indent=1) + "\n")
            return
        try:
            stored = SweepManifest.model_validate_json((folder / _FILE).read_bytes())
        except ValidationError:
            raise InputError(f"{folder / _FILE} is damaged, or from a later netsim. Choose another folder.") from None
        differences = [f"{name} {value}" for name, value in stored.options.items() if wanted.options.get(name) != value]
        if stored.labels != wanted.labels:
            differences.append("other points")
        elif not differences and stored.fingerprints != wanted.fingerprints:
            differences.append("another scenario, or other code or weights")
        if stored.netsim_version != wanted.netsim_version and len(self.finished()) < len(labels):
            differences.append(f"netsim {stored.netsim_version}")
        if differences:
            raise InputError(f"{folder} holds a different sweep, with {', '.join(differences)}. Choose another folder.")

    def finished(self) -> dict[int, dict[str, Any]]:
        """Results by point. A point whose file is damaged is run again."""
        results = {}
        for number, expected in enumerate(self._wanted.fingerprints):
            try:
                saved = json.loads(self._path(number).read_bytes())
                if saved["fingerprint"] == expected:
                    results[number] = saved["result"]
            except (OSError, ValueError, KeyError, TypeError):
                continue
        return results

    def save(self, number: int, result: dict[str, Any]) -> None:
        saved = {"fingerprint": self._wanted.fingerprints[number], "result": result}
        write_text(self._path(number), json.dumps(saved, default=str) + "\n")

    def _path(self, number: int) -> Path:
        return self.folder / "points" / f"{number:05}.json"
