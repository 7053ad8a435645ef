"""`netsim.score`: a warden strategy's decisions on recorded samples."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netsim.arrays import Array
from netsim.channel.measuring import Radiometers
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes, lanes_that_fit
from netsim.engine.record import SlotRecord
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.numerics.keyed import Draws
from netsim.numerics.units import to_db
from netsim.progress import with_progress
from netsim.radio.sigmf_files import Recording, read_recording
from netsim.registry.scenarios import ScenarioLike, with_parts
from netsim.running.job import Extent, whole_number
from netsim.scenario import limits
from netsim.verdict.designer import designed
from netsim.verdict.memory import keeps_state

PathLike = str | os.PathLike[str]
Recordings = PathLike | Mapping[str, PathLike]


def score(
    scenario: ScenarioLike,
    recordings: Recordings | Sequence[Recordings],
    *,
    policy: Any = None,
    warden: Any = None,
    design_against: Any = None,
    noise_power: float | Mapping[str, float] | None = None,
    replication: int = 0,
    slot: int = 0,
    slots: int | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """One row for each recorded slot and hop, with the strategy's score, threshold and alarm.

    The wardens know each slot's plan, which is rebuilt from the scenario. So give the run's own options.

    Args:
        recordings: a folder that `iq` wrote, or a SigMF file for each warden's name; or a list of either. A file may
            hold several slots, one straight after the other.
        noise_power: the mean of |x|^2 that a radio records with nothing on the air, for all wardens or by name.
        replication, slot, seed: where a radio's recordings begin. Ours say so themselves.
    """
    setup = Setup.of(with_parts(scenario, policy, warden, design_against))
    if not setup.network.wardens:
        raise InputError("topology.wardens: there is no warden to score recordings.")
    first = whole_number("replication", replication, 0, limits.SLOTS), whole_number("slot", slot, 0, limits.SLOTS)
    heard = _Heard(setup.network, noise_power)
    for each in with_progress("reading", recordings if isinstance(recordings, list | tuple) else [recordings]):
        first = heard.add(each, *first)  # type: ignore[arg-type]
    if heard.seeds and (replication or slot or seed not in (None, *heard.seeds)):
        raise InputError("These recordings give their own replication, slot and seed. Leave those arguments out.")
    seeds = heard.seeds if seed is None else heard.seeds | {seed}
    if len(seeds) > 1 or not heard.samples:
        raise InputError(f"recordings: give some from one run. These have the seeds {sorted(seeds)}.")
    extent = Extent.checked(setup.network.scenario, 1, slots, min(seeds, default=0))
    setup = replace(designed(setup, extent.slots, extent.seed), recorded=heard.on_hop)
    rows = list[dict[str, Any]]()
    assert setup.strategy is not None
    if setup.judged_slots > 1 or keeps_state(replace(setup, recorded=None), setup.strategy, extent.slots, extent.seed):
        heard.require_unbroken(type(setup.strategy).__name__)

    keys = np.array(sorted(heard.samples), np.uint32)
    if setup.remembers:  # Earlier slots must run too.
        keys = np.column_stack([np.unique(keys[:, 0]), np.zeros(len(np.unique(keys[:, 0])), np.uint32)])
    for part in np.array_split(keys, -(-len(keys) // lanes_that_fit(setup.network))):
        lanes = Lanes(part[:, 0].copy(), part[:, 1].copy())
        with closing(Engine(setup, lanes, extent.seed, [lambda record: rows.extend(heard.rows_of(record))])) as engine:
            engine.run(1 + max(at for _, at in heard.samples) * setup.remembers)
    return pd.DataFrame(rows).sort_values(["replication", "slot", "hop"], ignore_index=True)


@dataclass(frozen=True)
class _RecordedHop:
    every: Array  # (lanes, wardens, N) over the noise.

    def samples(self, radiometers: Radiometers) -> Array:
        return np.take_along_axis(self.every, radiometers.warden.T[..., None], axis=1).astype(complex)

    def covariance(self, radiometers: Radiometers) -> Array:
        samples = self.samples(radiometers)
        return np.asarray(samples @ samples.conj().swapaxes(1, 2) / samples.shape[2])

    def energy(self, radiometers: Radiometers) -> Array:
        return np.ascontiguousarray(np.square(np.abs(self.samples(radiometers))).mean(axis=2).T)


class _Heard:
    """All wardens' samples, (hops, wardens, N), by replication and slot."""

    def __init__(self, network: Network, noise_power: float | Mapping[str, float] | None) -> None:
        self._network, self._names = network, network.names[network.first_warden :]
        powers = noise_power.values() if isinstance(noise_power, Mapping) else [noise_power]
        are_usable = all(isinstance(power, Real) and 0 < float(power) < math.inf for power in powers)
        if noise_power is not None and not are_usable:
            raise InputError(
                f"noise_power = {noise_power!r}: give a linear power above 0, in the units of the file's |x|^2."
            )
        self._noise = dict(noise_power) if isinstance(noise_power, Mapping) else dict.fromkeys(self._names, noise_power)
        self.samples: dict[tuple[int, int], Array] = {}
        self.seeds: set[Any] = set()
        self._powers_dbm: dict[tuple[int, int], tuple[Path, list[float]]] = {}

    def add(self, given: Recordings, replication: int, slot: int) -> tuple[int, int]:
        """Returns where recordings that follow these would begin."""
        found = self._by_warden(given)
        whole = [self._slots(name, found[name]) for name in self._names]
        first = found[self._names[0]]
        for name, each in found.items():
            if each.ours.get("node", name) != name:
                raise InputError(f"{each.path} says that it is of {each.ours['node']}, but it is given for {name}.")
        for name, own in zip(self._names, whole, strict=True):
            if len(own) != len(whole[0]) or found[name].ours.get("slot") != first.ours.get("slot"):
                raise InputError(f"{found[name].path} and {first.path} do not hold the same slots. Cut them alike.")
        replication = first.ours.get("replication", replication)
        slot = first.ours.get("slot", slot)
        if "seed" in first.ours:
            self.seeds.add(first.ours["seed"])
            self._powers_dbm[replication, slot] = first.path, first.ours["power_dbm"]
        for later, samples in enumerate(np.stack(whole, axis=2)):
            if (replication, slot + later) in self.samples:
                raise InputError(f"{first.path}: replication {replication}, slot {slot + later} is given twice.")
            self.samples[replication, slot + later] = samples
        return replication, slot + len(whole[0])

    def require_unbroken(self, who: str) -> None:
        for replication, slot in self.samples:
            if slot and (replication, slot - 1) not in self.samples:
                raise InputError(
                    f"{who} remembers earlier slots, but slot {slot - 1} of replication {replication} is not recorded."
                )

    def on_hop(self, draws: Draws, hop: int) -> _RecordedHop:
        unused = np.ones((self._network.hops, len(self._names), self._network.radiometer.samples), np.complex64)
        keys = zip(draws.replication.tolist(), draws.slot.tolist(), strict=True)
        return _RecordedHop(np.stack([self.samples.get(key, unused)[hop - 1] for key in keys]))

    def rows_of(self, record: SlotRecord) -> list[dict[str, Any]]:
        rows = []
        for lane, key in enumerate(zip(record.replication.tolist(), record.slot.tolist(), strict=True)):
            hops: list[int] = np.flatnonzero(record._routes.used[:, lane]).tolist() if key in self.samples else []
            path, then_dbm = self._powers_dbm.get(key, (None, []))
            now_dbm = to_db(
                np.concatenate([flow.power_mw[lane][flow.used[lane]] for flow in record.flows if path] or [[]])
            )
            if not (len(then_dbm) == len(now_dbm) and np.allclose(then_dbm, now_dbm, atol=0.01)):
                raise InputError(
                    f"{path} was sent under another plan or power than this scenario gives. Give the run's own scenario, "
                    "policy and slots, and as design_against the warden that it was designed for."
                )
            for hop in hops:
                judged = record._judgements[hop]
                decision = {name: getattr(judged, name)[lane] for name in ("score", "threshold", "alarm")}
                rows.append(
                    {"replication": key[0], "slot": key[1], "hop": hop + 1, **decision, "judged": record.judged[lane]}
                )
        return rows

    def _by_warden(self, given: Recordings) -> dict[str, Recording]:
        if not all(
            isinstance(path, str | os.PathLike) for path in (given.values() if isinstance(given, Mapping) else [given])
        ):
            raise InputError("recordings: give the paths of SigMF files. The `sigmf` package writes an array to one.")
        if isinstance(given, Mapping):
            numbered = ((self._network.number_of(name, "recordings", "warden"), path) for name, path in given.items())
            found = {self._network.names[number]: read_recording(Path(path)) for number, path in numbered}
        elif Path(given).is_dir():
            read = map(read_recording, sorted(Path(given).glob("rx-*.sigmf-meta")))
            found = {each.ours["node"]: each for each in read if each.ours.get("role") == "warden"}
        else:
            raise InputError(
                f'{given} is not a folder that `netsim iq` wrote. Give other files by warden: {{"W1": "a.sigmf-meta"}}.'
            )
        if missing := [name for name in self._names if name not in found]:
            raise InputError(
                f"recordings: {given} has none of the warden {missing[0]}. Give one for each warden of the scenario."
            )
        return found

    def _slots(self, name: str, recording: Recording) -> Array:
        """(slots, hops, N) over the noise."""
        network, path, rate_hz = self._network, recording.path, recording.sample_rate_hz
        bandwidth_hz = network.scenario.radio.bandwidth_hz
        shape = network.hops, network.radiometer.samples
        if rate_hz is None or not math.isclose(rate_hz, bandwidth_hz, rel_tol=1e-4):
            said = "not stated" if rate_hz is None else f"{rate_hz:g} Hz"
            raise InputError(
                f"{path}: its sample rate is {said}, and radio.bandwidth_hz is {bandwidth_hz:g}. Resample it to that."
            )
        if not len(recording.samples) or len(recording.samples) % math.prod(shape):
            raise InputError(
                f"{path} is cut short: its {len(recording.samples):,} samples are no whole number of slots, "
                f"each of {shape[0]} hop(s) of {shape[1]:,}."
            )
        noise = recording.ours.get("noise_power") if self._noise.get(name) is None else self._noise[name]
        if noise is None or not 0 < noise < math.inf:
            raise InputError(
                f"{path}: give noise_power for {name}, the mean of |x|^2 that it records with nothing on the air."
            )
        return np.asarray(recording.samples.reshape(-1, *shape) / math.sqrt(noise))
