"""Users' own processes, the clock that they share, and interferers."""

import numpy as np
import pandas as pd
import pytest
from oracles import gain_over_noise, records_of, within
from pandas.testing import assert_frame_equal
from scipy import optimize, special, stats

import netsim

DIRECT = {"topology.relays": 0, "topology.interferers": [[100, 150]], "topology.wardens": [[0, 300]]}


class Beacon(netsim.Process):
    def __init__(self, off_s=0.008, on_s=0.002):
        self.off_s, self.on_s = off_s, on_s

    def run(self, node):
        while True:
            yield node.wait(self.off_s)
            yield node.transmit(power_dbm=10, duration_s=self.on_s)


def process(body):
    return type("Mine", (netsim.Process,), {"run": lambda self, node: body(node)})()


def test_the_clock_counts_seconds(paper):
    simulation, seen = netsim.Simulation(paper, policy="rrs"), []

    def ticking():
        while True:
            yield simulation.env.timeout(0.01)
            seen.append(simulation.slot)

    simulation.env.process(ticking())
    simulation.run(1001)
    assert seen == list(range(50, 1001, 50)) and simulation.env.now == 1001 * 2e-4


@pytest.mark.parametrize(("off_s", "on_s", "slots_hit", "share"), [(0.008, 0.002, 0.2, 1), (8e-5, 2e-5, 1, 0.2)])
def test_a_beacon_raises_the_outage_by_its_closed_form_and_no_budget(paper, tmp_path, off_s, on_s, slots_hit, share):
    quiet = paper.with_changes(DIRECT)
    scenario = quiet.with_changes({"processes.I1": Beacon(off_s, on_s)})
    result = netsim.run(scenario, replications=1000, slots=200, trace=tmp_path, trace_replications=[0])
    assert (
        result.transmit_power_dbm == netsim.run(quiet, replications=1000, slots=200).transmit_power_dbm
        and result.covert
    )
    signal = 10 ** (result.transmit_power_dbm.hop1 / 10) * gain_over_noise((0, 0), (100, 0))
    success, beacon = np.exp(-0.1 / signal), share * 10 * gain_over_noise((100, 150), (100, 0))
    assert within(result.outage, 1 - success * (1 - slots_hit + slots_hit / (1 + 0.1 * beacon / signal)))
    assert not within(result.outage, 1 - success, errors=20)

    trace = netsim.read_trace(tmp_path)
    sent = trace["transmissions"].query("kind == 'other'")
    assert len(sent) == 200 * slots_hit and (sent.end_s - sent.start_s).sum() == pytest.approx(0.2 * 0.02)
    assert (sent.transmitter == "I1").all() and sent.power_dbm.to_numpy() == pytest.approx(10)
    assert trace["processes"].energy_j.iloc[-1] == pytest.approx(0.01 * 0.2 * 0.02)
    assert "I1 sends at 10.0 dBm" in str(trace.slot(0, 99)) == str(netsim.replay(scenario, 0, 99))


class Restless(netsim.Process):
    """Acts on all that a process can see."""

    def run(self, node):
        while True:
            weak = node.last_slot.sinr[:, 0] < 1 if node.last_slot else False
            node.log(spent_j=node.energy_j)
            node.switch(node.energy_j < 3e-5 * node.random().uniform())
            yield node.transmit(np.where(weak, -20, -np.inf) + 1e5 * node.energy_j, 1.5e-4)
            yield node.next_slot()


BUSY = {
    "processes": {"relays": Restless(), "I1": Beacon(3e-4, 1e-4)},
    "topology.interferers": 2,
    "interference.power_dbm": -20,
    "routing": {"kind": "shortest-path", "hops": 3},
    "jamming.full_duplex": True,
    "radio.slot_interval_s": 5e-4,
    "policy": "greedy",
}


def test_an_idle_twin_has_all_the_same_transmissions_but_the_signals(paper, tmp_path):
    for activity in (0, 1):
        netsim.run(
            paper.with_changes({**BUSY, "source.activity": activity}),
            replications=20,
            slots=30,
            trace=tmp_path / str(activity),
        )
    idle, active = (netsim.read_trace(tmp_path / name) for name in "01")
    sent = active["transmissions"]
    assert (
        set(sent.kind) == {"data", "jamming", "other"}
        and (sent.hop == 0).any()
        and 0 < active["processes"].on.mean() < 1
    )
    assert_frame_equal(idle["transmissions"], sent[sent.kind != "data"].reset_index(drop=True))
    assert_frame_equal(idle["processes"], active["processes"])


def test_a_trace_holds_all_that_makes_up_each_sinr(paper, tmp_path):
    netsim.run(paper.with_changes(BUSY), replications=10, slots=10, trace=tmp_path)
    trace, keys = netsim.read_trace(tmp_path), ["replication", "slot"]
    hops = trace["hops"]
    heard = pd.merge(trace["transmissions"].query("kind != 'data'"), hops[[*keys, "hop", "receiver"]]).merge(
        trace["links"]
    )
    heard["mw"] = (
        10 ** ((heard.power_dbm + heard.mean_gain_db + heard.fading_db) / 10) * (heard.end_s - heard.start_s) / 1e-4
    )
    assert 10 * np.log10(heard.groupby([*keys, "hop"]).mw.sum().to_numpy()) == pytest.approx(
        hops.interference_dbm, abs=1e-3
    )
    assert (heard[heard.transmitter == heard.receiver].mean_gain_db == -100).all()


def test_processes_give_the_same_through_every_interface(paper, tmp_path):
    scenario, size = paper.with_changes(BUSY), {"replications": 6, "slots": 12}
    whole = netsim.run(scenario, **size)
    stepped = netsim.Simulation(scenario, replications=6)
    stepped.run(5)
    others = stepped.run(7), netsim.run(scenario, lanes=1, **size), netsim.run(scenario, jobs=2, **size)
    assert all(other.to_dict() == whole.to_dict() for other in others)
    assert netsim.sweep(scenario, {}, out=tmp_path, **size).rate[0] == whole.rate.mean > 0


def test_a_battery_runs_down_in_each_lane_by_itself(paper):
    scenario = paper.with_changes({"processes.relays": {"kind": "battery", "capacity_j": 3.5e-5}, "policy": "rrs"})
    records = records_of(scenario, 30, replications=50)
    jammed = np.cumsum([record.jam_mw > 0 for record in records], axis=0)  # 100 mW for two hops is 2e-5 J.
    alive = np.array([record.available[:, :8] for record in records])
    assert jammed.max() == 2 and not alive[1:][jammed[:-1] == 2].any() and alive[0].all()
    assert len(np.unique(alive[8].sum(axis=1))) > 2


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (lambda node: node.wait(1), "must yield"),
        (lambda node: (yield node.wait(np.ones(2))), "all lanes share the clock"),
        (lambda node: (yield node.transmit(np.nan, 1)), "a power is nan"),
        (lambda node: (yield node.transmit(np.zeros(3), 1)), r"shape \(2,\)"),
        (lambda node: (yield node.switch(False)), "a warden always listens"),
    ],
)
def test_a_faulty_process_is_named(paper, body, named):
    with pytest.raises(netsim.PartError, match=named):
        netsim.run(paper.with_changes({"processes.W1": process(body)}), policy="rrs", replications=2)


def test_a_field_of_interferers_is_poisson_and_steady(paper):
    field = {
        "topology.interferers": {"density_per_km2": 150},
        "interference.power_dbm": -10,
        "jamming.redraw_range_db": 10,
    }
    (record,) = records_of(paper.with_changes(field), policy="max-min", replications=1500)
    count, expected = record.available[:, record.network.interferers].sum(axis=1), 150 * 0.14 * 0.2
    assert count.mean() == pytest.approx(expected, abs=4 * stats.sem(count)) and count.var() == pytest.approx(
        expected, rel=0.15
    )
    # Interferers do not redraw, so with no other jammer the range changes nothing.
    (steady,) = records_of(
        paper.with_changes({**field, "jamming.redraw_range_db": 0}), policy="max-min", replications=1500
    )
    assert 10 * np.log10(record.power_mw / steady.power_mw) == pytest.approx(0, abs=0.6)  # The margins of two budgets.
    assert record.sinr / record.power_mw == pytest.approx(steady.sinr / steady.power_mw)


@pytest.mark.parametrize("samples", [1, 100, 10_000])
@pytest.mark.parametrize("waveform", ["gaussian", "constant-envelope"])
@pytest.mark.parametrize("jamming_dbm", [None, 10])
def test_without_fading_the_budget_is_exact(paper, samples, waveform, jamming_dbm):
    radio = {"radio.samples": samples, "radio.noise_dbm": -111, "radio.waveform": waveform, "channel.fading": "none"}
    (record,) = records_of(paper.with_changes({**DIRECT, **radio, "interference.power_dbm": jamming_dbm}))
    jamming = 10 * gain_over_noise((100, 150), (0, 300)) if jamming_dbm else 0
    signal = record.power_mw[0, 0] * gain_over_noise((0, 0), (0, 300))

    def cdf(energy, power):
        if waveform == "gaussian":
            return special.gammainc(samples, samples * energy / (1 + power))
        return special.chndtr(2 * samples * energy, 2 * samples, 2 * samples * power)

    bounds = (1 + jamming) * (1 - samples**-0.5), (1 + jamming + signal) * (1 + samples**-0.5)
    gap = -optimize.minimize_scalar(
        lambda energy: cdf(energy, jamming + signal) - cdf(energy, jamming), bounds=bounds
    ).fun
    assert 0.0995 <= gap <= 0.1 and record.sinr[0, 0] == pytest.approx(
        record.power_mw[0, 0]
        * gain_over_noise((0, 0), (100, 0))
        / (1 + bool(jamming_dbm) * 10 * gain_over_noise((100, 150), (100, 0)))
    )


def test_samples_and_noise_stand_in_for_other_keys(paper):
    stated = netsim.load("indoor").with_changes(
        {"radio.samples": 250, "radio.noise_dbm": -104, "radio.bandwidth_hz": 5e6}
    )
    assert (stated.radio.hop_duration_s, stated.noise_mw("warden")) == pytest.approx((5e-5, 10**-10.4))
    assert stated.with_changes({"radio.hop_duration_s": 1e-4}).radio.samples == 500
    for both in (
        {"radio.samples": 5, "radio.hop_duration_s": 1},
        {"radio.noise_dbm": -90, "radio.warden_noise_figure_db": 0},
    ):
        with pytest.raises(netsim.InputError, match="not both"):
            paper.with_changes(both)


def test_a_transmission_that_ends_with_its_slot_misses_no_slot(paper, tmp_path):
    class SecondHop(netsim.Process):
        def run(self, node):
            while True:
                yield node.next_slot()
                yield node.wait(1e-4)
                yield node.transmit(0, 1e-4)

    scenario = paper.with_changes({"policy": "rrs", "processes.S": SecondHop()})
    netsim.run(scenario, replications=1, slots=5, trace=tmp_path)
    sent = netsim.read_trace(tmp_path)["transmissions"].query("kind == 'other'")
    assert sent.slot.tolist() == [1, 2, 3, 4] and set(sent.hop) == {2}


def test_a_process_that_yields_a_number_is_told_to_wait(paper):
    class Slip(netsim.Process):
        def run(self, node):
            yield 1e-4

    with pytest.raises(netsim.PartError, match=r"node\.wait"):
        netsim.run(paper.with_changes({"policy": "rrs", "processes.S": Slip()}), replications=1)
