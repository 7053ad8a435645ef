"""Recordings out and back in."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sigmf import SigMFFile, sigmffile

import netsim

BUSY = {
    "radio.waveform": "gaussian",
    "radio.samples": 4000,
    "source.activity": 1,
    "radio.sinr_threshold_db": -60,
    "policy": "rrs",
    "jamming.redraw": "uniform",
    "wardens.noise_uncertainty_db": 2,
    "covertness.measure": "kl",
    "topology.interferers": [[60, 40]],
    "processes.I1": {"kind": "beacon", "power_dbm": 0, "on_s": 0.001, "off_s": 0.003},
}
LINK = {
    "radio.waveform": "gaussian",
    "topology.relays": 0,
    "topology.wardens": [[0, 100]],
    "policy": "fixed",
    "source.power_dbm": -18,
}


def samples_of(path):
    return sigmffile.fromfile(path).read_samples()


def test_recordings_are_valid_and_agree_with_the_trace(paper, cli):
    netsim.run(paper.with_changes(BUSY), replications=2, slots=3, trace="trace")
    assert cli("iq", "trace", "--replication", 1, "--slot", 2, "--out", "iq").code == 0
    view, count = netsim.read_trace("trace").slot(1, 2), 4000
    for path in Path("iq").glob("*.sigmf-meta"):
        recording = sigmffile.fromfile(path)
        recording.validate()
        assert recording.get_annotations() and all(
            each["core:label"].startswith("hop") for each in recording.get_annotations()
        )
    for row in view["wardens"].itertuples():
        heard = samples_of(f"iq/rx-{row.warden}.sigmf-meta").reshape(2, count)[row.hop - 1]
        assert np.mean(abs(heard) ** 2) == pytest.approx(row.energy, rel=4 * (3 / count) ** 0.5)
    for row in view["transmissions"].query("kind != 'other'").itertuples():
        sent = sigmffile.fromfile(f"iq/tx-{row.transmitter}.sigmf-meta")
        power = np.mean(abs(sent.read_samples().reshape(2, count)[row.hop - 1]) ** 2)
        assert abs(sent.read_samples()).max() <= 1
        assert 10 * np.log10(power) + sent.get_global_field("netsim:unit_power_dbm") == pytest.approx(
            row.power_dbm, abs=0.3
        )
    assert 0.2 < np.mean(samples_of("iq/tx-I1.sigmf-meta") != 0) < 0.3
    assert "already in use" in cli("iq", "trace", "--replication", 1, "--slot", 2, "--out", "iq").err


def test_a_receiver_hears_the_traced_sinr(paper, tmp_path):
    loud = {
        "radio.waveform": "gaussian",
        "radio.samples": 20_000,
        "source.activity": 1,
        "policy": "greedy",
        "source.power_dbm": 0,
    }
    netsim.run(paper.with_changes(loud), replications=1, slots=1, trace=tmp_path / "trace")
    netsim.iq(tmp_path / "trace", 0, 0, tmp_path / "iq")
    for row in netsim.read_trace(tmp_path / "trace")["hops"].itertuples():
        sent = samples_of(tmp_path / f"iq/tx-{row.sender}.sigmf-meta").reshape(2, -1)[row.hop - 1]
        heard = samples_of(tmp_path / f"iq/rx-{row.receiver}.sigmf-meta")
        signal = sent * np.vdot(sent, heard) / np.vdot(sent, sent)
        assert 10 * np.log10(np.var(signal) / np.var(heard - signal)) == pytest.approx(row.sinr_db, abs=0.4)


def test_scoring_many_recordings_gives_the_runs_detection_error(paper, tmp_path):
    scenario = paper.with_changes(LINK)
    netsim.run(scenario, replications=3, trace=tmp_path / "trace")
    slots = netsim.read_trace(tmp_path / "trace")["slots"]
    folders = [
        netsim.iq(tmp_path / "trace", r, s, tmp_path / f"{r}-{s}")[0].parent
        for r, s in zip(slots.replication, slots.slot, strict=True)
    ]
    scored = netsim.score(scenario, folders).merge(slots)
    alarms, misses = scored.alarm[~scored.active], ~scored.alarm[scored.active]
    wanted = netsim.run(scenario).detection_error.hop1
    assert (
        alarms.mean() + misses.mean() == pytest.approx(wanted, abs=3 * np.hypot(stats.sem(alarms), stats.sem(misses)))
        and wanted < 0.7
    )
    with pytest.raises(netsim.InputError, match="another plan or power"):
        netsim.score(scenario.with_changes({"source.power_dbm": -10}), folders[0])


def radio_file(path, samples, datatype="cf32_le", rate_hz=1e6):
    data = Path(path).with_suffix(".sigmf-data")
    pairs = np.column_stack([samples.real, samples.imag])
    {
        "cf32_le": pairs.astype("<f4"),
        "cf64_le": pairs,
        "ci16_le": np.rint(pairs * 2**15).astype("<i2"),
        "ci16_be": np.rint(pairs * 2**15).astype(">i2"),
        "cu8": np.rint(pairs * 128 + 128).astype("u1"),
        "rf32_le": samples.real.astype("<f4"),
    }[datatype].tofile(data)
    SigMFFile(data_file=data, global_info={"core:datatype": datatype, "core:sample_rate": rate_hz}).tofile(
        data.with_suffix(".sigmf-meta")
    )
    return {"W1": data.with_suffix(".sigmf-meta")}


NOISE = 0.1 * np.random.default_rng(0).normal(size=600).view(complex)


@pytest.mark.parametrize("datatype", ["cf32_le", "cf64_le", "ci16_le", "ci16_be", "cu8"])
def test_a_radios_recording_of_several_slots_is_scored(paper, tmp_path, datatype):
    scored = netsim.score(
        paper.with_changes(LINK), radio_file(tmp_path / "w", NOISE, datatype), noise_power=0.02, slot=5
    )
    assert scored.slot.tolist() == [5, 6, 7] and (scored.alarm == (scored.score > scored.threshold)).all()
    assert scored.score.to_numpy() == pytest.approx((abs(NOISE) ** 2).reshape(3, 100).mean(axis=1) / 0.02, rel=0.01)


def test_a_strategy_gets_the_recorded_samples_and_a_window_needs_them_all(paper, tmp_path, quick_probes):
    class First(netsim.WardenStrategy):
        def score(self, heard):
            return heard.samples()[:, 0, 0].real

    files = radio_file(tmp_path / "w", NOISE)
    assert netsim.score(
        paper.with_changes(LINK), files, warden=First(), noise_power=1
    ).score.to_numpy() == pytest.approx(NOISE[::100].real, rel=1e-5)
    long = paper.with_changes({**LINK, "source.message_slots": 3})
    assert netsim.score(long, files, noise_power=0.02).judged.tolist() == [False, False, True]
    with pytest.raises(netsim.InputError, match="slot 0 of replication 0 is not recorded"):
        netsim.score(long, files, noise_power=0.02, slot=1)


@pytest.mark.parametrize(
    ("made", "options", "named"),
    [
        ({"samples": NOISE[:250]}, {}, "cut short"),
        ({"rate_hz": 2e6}, {}, "sample rate"),
        ({"datatype": "rf32_le"}, {}, "rf32_le"),
        ({}, {"noise_power": None}, "noise_power"),
    ],
)
def test_a_recording_that_does_not_fit_is_refused_by_name(paper, tmp_path, made, options, named):
    files = radio_file(tmp_path / "w", **{"samples": NOISE, **made})
    with pytest.raises(netsim.InputError, match=rf"w\.sigmf-meta.*{named}"):
        netsim.score(paper.with_changes(LINK), files, **{"noise_power": 1, **options})


@pytest.mark.parametrize("has_checksum", [True, False])
def test_our_own_recording_is_refused_once_cut(paper, tmp_path, has_checksum):
    netsim.run(paper.with_changes(LINK), replications=1, slots=1, trace=tmp_path / "trace")
    meta = netsim.iq(tmp_path / "trace", 0, 0, tmp_path / "iq")[-1]
    meta.with_suffix(".sigmf-data").write_bytes(meta.with_suffix(".sigmf-data").read_bytes()[:403])
    fields = json.loads(meta.read_text())
    has_checksum or fields["global"].pop("core:sha512")
    meta.write_text(json.dumps(fields))
    with pytest.raises(netsim.InputError, match="rx-W1"):
        netsim.score(paper.with_changes(LINK), tmp_path / "iq")
