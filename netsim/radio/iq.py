"""`netsim.iq`: a traced slot as fresh I/Q samples, at the traced powers and fading."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.channel.links import link_phase, noise_factor
from netsim.channel.nodes import random_keys
from netsim.errors import InputError
from netsim.files import atomic_folder, refuse_used_folder
from netsim.numerics.keyed import Draws, derived_seed
from netsim.numerics.units import from_db, to_db
from netsim.radio.sigmf_files import Annotation, write_recording
from netsim.scenario import Scenario, limits
from netsim.trace.reader import read_trace
from netsim.trace.slot_view import SlotView

_NEEDED = ("hops", "transmissions", "links")
_WORDS = {"data": "signal", "jamming": "cover", "other": "other"}


def iq(trace: str | os.PathLike[str], replication: int, slot: int, out: str | os.PathLike[str]) -> list[Path]:
    """Write a slot of a trace as SigMF: tx-NAME for what each node sends, and rx-NAME for what each hears.

    Args:
        out: a new folder.

    Returns:
        The recordings' .sigmf-meta files.
    """
    opened, folder = read_trace(trace), Path(out)
    if missing := [table for table in ("slots", *_NEEDED) if table not in opened.manifest.tables]:
        raise InputError(f"{trace} was traced without the table {missing[0]}. Trace it again with every table.")
    refuse_used_folder(folder)
    air, stems = _Slot(opened.slot(replication, slot)), list[str]()
    with atomic_folder(folder) as scratch:
        for role, node, samples, about, fields, annotations in (*air.sent(), *air.received(), *air.overheard()):
            stems.append(_stem(role, node, stems))
            ours = {"node": node, "role": role, **air.identity, **fields}
            write_recording(scratch / stems[-1], samples, air.radio.bandwidth_hz, about, ours, annotations)
    return [folder / f"{stem}.sigmf-meta" for stem in stems]


def _stem(role: str, node: str, taken: list[str]) -> str:
    """A node's name is any text; a file's is not."""
    stem = f"{'tx' if role == 'transmitter' else 'rx'}-{re.sub(r'[^A-Za-z0-9_-]', '_', node)[:60]}"
    return f"{stem}-{len(taken)}" if stem.lower() in map(str.lower, taken) else stem


_Recording = tuple[str, str, Array, str, dict[str, Any], list[Annotation]]


class _Slot:
    """Amplitudes are in the root of mW until a recording is scaled."""

    def __init__(self, view: SlotView) -> None:
        manifest, self._rows = view.manifest, view.rows
        radio = {key: value for key, value in manifest.scenario["radio"].items() if value is not None}
        self._scenario, self._stored = Scenario.from_dict({"radio": radio}), manifest.scenario
        self.radio = self._scenario.radio
        self._hops = manifest.hops
        self._title = view.title.lower()
        self._wardens = [name for name, kind in manifest.nodes.items() if kind == "warden"]
        senders = list(dict.fromkeys(row["transmitter"] for row in self._rows.get("transmissions", []) if row["hop"]))
        self._length = self._hops * self.radio.samples
        if (total := self._length * (len(senders) + len(self._wardens) + 1)) > limits.SAMPLES_IN_RECORDINGS:
            raise InputError(
                f"this slot has {total:,} samples over all nodes; the limit is {limits.SAMPLES_IN_RECORDINGS:,}."
            )
        replication, slot = view.summary["replication"], view.summary["slot"]
        self._draws = Draws(manifest.seed, np.array([replication], np.uint32), np.array([slot], np.uint32))
        self._rng = np.random.default_rng([derived_seed(manifest.seed, "iq"), replication, slot])
        self._keys = dict(
            zip(manifest.nodes, random_keys(list(manifest.nodes), manifest.first_pair)[:, None], strict=True)
        )
        self._gains_db = {
            (row["transmitter"], row["receiver"]): row["mean_gain_db"] + row["fading_db"]
            for row in self._rows.get("links", [])
        }
        self._start_s = slot * (self.radio.slot_interval_s or self._hops * self.radio.hop_duration_s)
        powers_dbm = [row["power_dbm"] for row in self._rows.get("hops", [])]
        self.identity = {"seed": manifest.seed, "replication": replication, "slot": slot, "power_dbm": powers_dbm}
        self._waves = {node: np.zeros(self._length, np.complex64) for node in senders}
        self._signals: dict[int, list[str]] = {}
        for row in self._on_air():
            span = self._span(row)
            symbols = self._symbols(span.stop - span.start) * from_db(row["power_dbm"] / 2)
            self._waves[row["transmitter"]][span] += symbols
            self._signals.setdefault(row["hop"], []).extend([row["transmitter"]] if row["kind"] == "data" else [])

    def sent(self) -> Iterator[_Recording]:
        """One scale for all, so that radios at the same gain keep the powers' ratios."""
        peak = max((float(np.abs(wave).max()) for wave in self._waves.values()), default=0.0) * 1.001 or 1.0
        for node, wave in self._waves.items():
            notes = [
                Annotation(
                    span.start,
                    span.stop - span.start,
                    f"hop {row['hop']}",
                    f"{_WORDS[row['kind']]} at {row['power_dbm']:.2f} dBm",
                )
                for row in self._on_air()
                if row["transmitter"] == node and (span := self._span(row)).stop > span.start
            ]
            fields = {"unit_power_dbm": float(2 * to_db(peak))}
            yield "transmitter", node, wave / peak, f"What {node} sends in {self._title}", fields, notes

    def received(self) -> Iterator[_Recording]:
        """Each in the hop in which it listens."""
        for row in {(row["receiver"], row["hop"]): row for row in self._rows.get("hops", [])}.values():
            node, count = row["receiver"], self.radio.samples
            span = slice((row["hop"] - 1) * count, row["hop"] * count)
            heard = self._arriving(node, span) / from_db(row["noise_dbm"] / 2)
            fields = {"unit_power_dbm": row["noise_dbm"], "noise_power": 1.0}
            about = f"What {node} hears in hop {row['hop']} of {self._title}"
            yield "receiver", node, heard + self._normal(count), about, fields, [self._hop_note(row["hop"], 0)]

    def overheard(self) -> Iterator[_Recording]:
        channel, noise_mw = self._stored["channel"], self._scenario.noise_mw("warden")
        for node in self._wardens:
            level = noise_factor(self._draws, self._keys[node], self._stored["wardens"]["noise_uncertainty_db"])
            hit = self._rng.random(self._length) < channel["impulse_share"]
            noise = self._normal(self._length) * np.sqrt(level * np.where(hit, from_db(channel["impulse_power_db"]), 1))
            heard = self._arriving(node, slice(0, self._length)) / np.sqrt(noise_mw) + noise
            notes = [self._hop_note(hop + 1, hop * self.radio.samples) for hop in range(self._hops)]
            fields = {"unit_power_dbm": float(to_db(noise_mw)), "noise_power": 1.0}
            yield "warden", node, heard, f"What {node} hears in {self._title}", fields, notes

    def _on_air(self) -> list[dict[str, Any]]:
        return [row for row in self._rows.get("transmissions", []) if row["hop"]]

    def _span(self, row: dict[str, Any]) -> slice:
        """The samples that a transmission fills. Signals and cover fill their hop."""
        count, first = self.radio.samples, (row["hop"] - 1) * self.radio.samples
        if row["kind"] != "other":
            return slice(first, first + count)
        start, end = (
            round((row[name] - self._start_s) / self.radio.hop_duration_s * count) for name in ("start_s", "end_s")
        )
        return slice(max(start, first), min(end, first + count))

    def _arriving(self, node: str, span: slice) -> Array:
        total = np.zeros(span.stop - span.start, complex)
        for sender, wave in self._waves.items():
            if wave[span].any():
                phase = link_phase(
                    self._draws, self._keys[sender], self._keys[node], self._stored["channel"]["correlation"]
                )
                total += wave[span] * (from_db(self._gains_db[sender, node] / 2) * np.exp(1j * float(phase[0])))
        return total

    def _hop_note(self, hop: int, start: int) -> Annotation:
        sender = " and ".join(self._signals.get(hop, ()))
        return Annotation(
            start, self.radio.samples, f"hop {hop}", f"{sender} sends the signal" if sender else "no signal"
        )

    def _symbols(self, count: int) -> Array:
        """Gaussian, or QPSK for a constant envelope."""
        if self._scenario.waveform == "gaussian":
            return self._normal(count)
        return np.asarray(np.exp(0.25j * np.pi * (2 * self._rng.integers(4, size=count) + 1)))

    def _normal(self, count: int) -> Array:
        return np.asarray(self._rng.normal(size=2 * count).view(complex) * 0.5**0.5)
