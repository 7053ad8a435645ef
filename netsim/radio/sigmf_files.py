"""Reads and writes one SigMF recording."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.scenario import limits

try:
    from sigmf import SigMFFile, sigmffile
except ImportError:
    raise InputError('SigMF needs an extra. In the project\'s folder: python -m pip install -e ".[sigmf]"') from None

FORMAT_VERSION = 1
_OURS = "netsim:"


class Annotation(NamedTuple):
    start: int
    samples: int
    label: str
    comment: str


class Recording(NamedTuple):
    path: Path
    samples: Array
    sample_rate_hz: float | None
    ours: dict[str, Any]  # The fields of the extension `netsim`.


def write_recording(
    stem: Path, samples: Array, rate_hz: float, about: str, ours: Mapping[str, Any], annotations: Sequence[Annotation]
) -> None:
    data = stem.with_name(f"{stem.name}.sigmf-data")
    samples.astype("<c8").tofile(data)
    fields = {
        "core:datatype": "cf32_le",
        "core:sample_rate": float(rate_hz),
        "core:description": about,
        "core:recorder": "netsim",
        "core:extensions": [{"name": "netsim", "version": f"{FORMAT_VERSION}.0.0", "optional": True}],
    }
    recording = SigMFFile(data_file=data, global_info=fields | {_OURS + name: value for name, value in ours.items()})
    recording.add_capture(0)
    for each in annotations:
        recording.add_annotation(each.start, each.samples, {"core:label": each.label, "core:comment": each.comment})
    recording.tofile(stem.with_name(f"{stem.name}.sigmf-meta"))


def read_recording(path: Path) -> Recording:
    """Samples of any complex data type. Whole numbers are scaled to a full range of 1."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)  # The library only warns of data that end early.
            recording = sigmffile.fromfile(path)
            fields = recording.get_global_info()
            if not recording.is_complex_data or recording.num_channels != 1:
                raise ValueError(
                    f"it holds {recording.num_channels} channel(s) of {fields['core:datatype']}, not one of I/Q"
                )
            if recording.sample_count > limits.SAMPLES_IN_RECORDINGS:
                raise ValueError(f"it holds more than the limit of {limits.SAMPLES_IN_RECORDINGS:,} samples")
            starts = ((each["core:sample_start"], each.get("core:global_index")) for each in recording.get_captures())
            offsets = {
                0 if index is None else index - start for start, index in starts if index is not None or not start
            }
            if len(offsets) > 1:
                raise ValueError("samples were dropped between its captures")
            samples = np.asarray(recording.read_samples())
    except Exception as error:  # Whatever a damaged file makes the library raise.
        cut = ". The data were cut short or changed" if "hash" in str(error) else ""
        raise InputError(f"{path} cannot be read as SigMF: {str(error).rstrip('.')}{cut}.") from None
    if not np.isfinite(samples).all():
        raise InputError(f"{path}: sample {np.flatnonzero(~np.isfinite(samples))[0]} is not finite.")
    ours = {name.removeprefix(_OURS): value for name, value in fields.items() if name.startswith(_OURS)}
    if not fields["core:datatype"].startswith("cf"):  # Converting to whole numbers has changed the scale.
        ours.pop("noise_power", None)
    return Recording(path, samples, fields.get("core:sample_rate"), ours)
