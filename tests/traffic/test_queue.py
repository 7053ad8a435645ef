"""Queued messages, against the theory of discrete-time queues and against the trace."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import gain_over_noise, records_of, within

import netsim

SLOT_S, POWER_DBM = 1e-4, -15.0
# One slot carries one message of 100 bits, unless the Rayleigh link is in outage.
LINK = {
    "topology.relays": 0,
    "topology.wardens": [[0, 2000]],
    "policy": "fixed",
    "source.power_dbm": POWER_DBM,
    "radio.rate_model": {"kind": "fixed-rate", "rate_bps_hz": 1},
    "topology.destination": [50, 0],
    "covertness.window_slots": 1,
}
SUCCESS = np.exp(-1 / (10 ** (POWER_DBM / 10) * gain_over_noise([0, 0], [50, 0])))


def link(kind="poisson", a_slot=0.4, **options):
    traffic = {"kind": kind, "rate_hz": a_slot / SLOT_S, "message_bits": 100, **options}
    return netsim.load("paper").with_changes({**LINK, "source.traffic": traffic})


def test_the_mean_delay_is_that_of_the_slotted_queue():
    """M/G/1 with a geometric service, and half a slot's wait for the next slot to begin."""
    load, result = 0.4 / SUCCESS, netsim.run(link(), replications=200, slots=3000)
    slots = 0.4 * (2 - SUCCESS) / SUCCESS**2 / (2 * (1 - load)) + 1 / SUCCESS + 0.5
    assert within(result.latency_s, slots * SLOT_S) and within(result.outage, 1 - SUCCESS) and 0.5 < SUCCESS < 0.9
    assert result.messages.load == pytest.approx(load, rel=0.01) and not result.messages.overloaded
    assert within(result.energy_j_per_bit, 10 ** (POWER_DBM / 10) / 1000 * SLOT_S / SUCCESS / 100)


def test_a_lone_message_waits_a_geometric_number_of_slots():
    result = netsim.run(link("periodic", 0.02), replications=100, slots=500)
    for share, found in ((0.5, result.latency_median_s), (0.95, result.latency_p95_s)):
        assert found.mean == pytest.approx(np.ceil(np.log(1 - share) / np.log(1 - SUCCESS)) * SLOT_S)
    assert result.messages.offered == 1000 and result.delivered_share.mean == 1


@settings(max_examples=8)
@given(
    a_slot=st.floats(0.05, 3),
    bits=st.floats(5, 400),
    places=st.integers(1, 30),
    kind=st.sampled_from(["poisson", "periodic"]),
)
def test_the_trace_bears_out_every_count_and_littles_law(tmp_path_factory, a_slot, bits, places, kind):
    folder, scenario = tmp_path_factory.mktemp("trace"), link(kind, a_slot, message_bits=bits, queue_messages=places)
    result = netsim.run(scenario, replications=5, slots=60, trace=folder)
    rows, slots, counts = netsim.read_trace(folder)["messages"], netsim.read_trace(folder)["slots"], result.messages
    last = rows.groupby(["replication", "message"]).last()
    kept, waiting = last[last.event != "dropped"], last[~last.event.isin(["dropped", "delivered"])]
    assert (len(last), len(last) - len(kept), len(waiting)) == (counts.offered, counts.dropped, counts.queued)
    assert counts.offered_bits == pytest.approx(counts.delivered_bits + counts.dropped_bits + counts.queued_bits)
    assert (rows.sent_bits.sum(), waiting.left_bits.sum()) == pytest.approx((counts.delivered_bits, counts.queued_bits))
    sent = (
        rows.groupby(["replication", "slot"])
        .sent_bits.sum()
        .reindex(list(zip(slots.replication, slots.slot, strict=True)), fill_value=0)
    )
    assert (sent.to_numpy() <= slots.rate_bps_hz * 100 + 1e-6).all()
    # The mean number in the system is the rate of arrivals times the mean latency.
    left_s = np.where(kept.event == "delivered", (kept.slot + 1) * SLOT_S, 60 * SLOT_S)
    times_s = (np.arange(6000) + 0.5) * SLOT_S / 100
    present = ((kept.arrival_s.to_numpy()[:, None] <= times_s) & (times_s < left_s[:, None])).sum(axis=0)
    assert present.mean() == pytest.approx(len(kept) / (60 * SLOT_S) * result.latency_s.mean, rel=0.01)
    moments = (slots.slot + 0.5).to_numpy() * SLOT_S, slots.replication.to_numpy()
    holds = (kept.arrival_s.to_numpy()[:, None] <= moments[0] - SLOT_S / 2 + 1e-12) & (moments[0] < left_s[:, None])
    assert (
        slots.active == (holds & (kept.reset_index().replication.to_numpy()[:, None] == moments[1])).any(axis=0)
    ).all()


def test_an_overloaded_queue_is_called_so_and_its_backlog_is_shown(cli):
    result = netsim.run(link(a_slot=1.0, queue_messages=20), replications=20, slots=400)
    assert result.messages.overloaded and result.messages.dropped and result.messages.queued > 300
    assert "overloaded" in result.notes[0] and "lower bound" in result.notes[1]
    shown = cli("run", "queued", "--policy", "rrs", "--replications", 20).out
    assert "overloaded" in shown and "still queued" in shown and "mean latency" in shown


def test_queued_traffic_needs_a_window_and_replaces_the_coin():
    with pytest.raises(netsim.InputError, match="bursts"):
        netsim.run(link().with_changes({"covertness.window_slots": None}))
    with pytest.raises(netsim.InputError, match=r"remove source\.activity"):
        link().with_changes({"source.activity": 0.9})


def test_plans_do_not_depend_on_the_queue():
    busy, idle = (netsim.load("queued").with_changes({"source.traffic.rate_hz": rate_hz}) for rate_hz in (1e4, 1e-9))
    for one, other in zip(*(records_of(each, 8, replications=20) for each in (busy, idle)), strict=True):
        assert all(
            np.array_equal(getattr(one, name), getattr(other, name)) for name in ("bids", "jam_mw", "power_mw", "sinr")
        )
    assert one.active.all() and not other.active.any()


@pytest.mark.parametrize("window", [1, 10])
def test_the_promise_holds_against_the_queues_own_bursts(window, few_plans):
    traffic = {"kind": "poisson", "rate_hz": 60, "message_bits": 600 / window**0.5}
    changes = {
        "source.traffic": traffic,
        "covertness.window_slots": window,
        "policy": "max-min",
        "radio.sinr_threshold_db": -30,
    }
    result = netsim.run(netsim.load("queued").with_changes(changes), replications=400, slots=400)
    assert result.covert and result.warden == ("egc" if window == 1 else "accumulating")
    worst = min(result.detection_error.hops, key=lambda hop: hop.mean)
    assert 0.9 - np.ptp(worst.ci95) <= worst.mean < 0.98
    loud = netsim.run(
        netsim.load("queued").with_changes(changes | {"source.power_dbm": -10, "source.traffic.message_bits": 8000}),
        replications=100,
        slots=200,
    )
    assert loud.covert is False and loud.detection_error.hop1 < 0.5


def test_every_interface_gives_the_same(tmp_path):
    scenario, size = (
        netsim.load("queued").with_changes({"policy": "max-min", "source.traffic.rate_hz": 3000}),
        {"replications": 9, "slots": 70},
    )
    whole, stepped = netsim.run(scenario, **size), netsim.Simulation(scenario, replications=9)
    stepped.run(20)
    assert all(
        other.to_dict() == whole.to_dict()
        for other in (stepped.run(50), netsim.run(scenario, lanes=2, **size), netsim.run(scenario, jobs=2, **size))
    )
    rows = netsim.sweep(scenario, {"source.traffic.rate_hz": [3000, 30]}, metric="latency_s", out=tmp_path, **size)
    assert rows.latency_s[0] == whole.latency_s.mean and rows.messages_overloaded.tolist() == [True, False]
    assert "Queue" in dict(netsim.replay(scenario, 3, 40, slots=70).phases)


class Sensor(netsim.Process):
    def __init__(self, also=None):
        self.also = also

    def run(self, node):
        while True:
            yield node.wait(2.5 * SLOT_S)
            node.send(np.where(node.replication == 0, 0, 100))
            self.also and self.also(node)


def test_a_process_sends_messages_and_then_may_do_nothing_else():
    scenario = link().with_changes({"source.traffic": "process", "channel.fading": "none"})
    result = netsim.run(scenario.with_changes({"processes.S": Sensor()}), replications=3, slots=11)
    assert (result.messages.offered, result.messages.delivered) == (8, 8)
    assert result.latency_s.mean == pytest.approx(1.25 * SLOT_S)  # Every other one waits half a slot.
    for also in (lambda node: node.transmit(0, SLOT_S), lambda node: node.switch(True)):
        with pytest.raises(netsim.PartError, match="give them away"):
            netsim.run(scenario.with_changes({"processes.S": Sensor(also)}), replications=2)
    with pytest.raises(netsim.PartError, match="needs a queue"):
        netsim.run(scenario.with_changes({"processes.S": Sensor(), "source.traffic": None}), replications=2)


def test_one_message_is_told_slot_by_slot(cli):
    netsim.run(link("periodic", 0.5, message_bits=250), replications=2, slots=40, trace="trace")
    told = cli("inspect", "trace", "--replication", 1, "--message", 3, "--json").json
    assert (
        sum(row["sent_bits"] for row in told["events"]) == pytest.approx(250)
        and told["events"][-1]["event"] == "delivered"
    )
    assert f"{told['events'][-1]['waited_s']:.6g} s" in told["explanation"]
    assert "waits behind earlier messages" in cli("inspect", "trace", "--replication", 1, "--message", 3).out
    assert "no message 99" in cli("inspect", "trace", "--replication", 1, "--message", 99).err
    assert "slots match" in cli("inspect", "trace", "--where", "event = retry").out


def test_a_flood_is_refused():
    with pytest.raises(netsim.InputError, match="in one slot"):
        netsim.run(link(a_slot=50_000), replications=2, slots=3)


def test_a_comparison_pairs_policies_whose_queues_differ():
    first, second = netsim.compare("queued", ["rrs", "greedy"], replications=50)
    assert second.covert_rate_difference.mean == pytest.approx(second.covert_rate.mean - first.covert_rate.mean)


def test_a_queued_scenario_trains(tmp_path):
    assert netsim.train("queued", tmp_path, updates=2).updates == 2


def test_a_users_traffic_may_give_constants_but_not_draws_of_its_own():
    class Own(netsim.Traffic):
        def gap_s(self, number, random):
            return 10 * SLOT_S

        def bits(self, number, random):
            return 50

    class Unkeyed(Own):
        def bits(self, number, random):
            return np.random.default_rng().integers(1, 99, len(number))

    assert netsim.run(link().with_changes({"source.traffic": Own()}), replications=2).messages.offered_bits == 400
    with pytest.raises(netsim.PartError, match="asked again"):
        netsim.run(link().with_changes({"source.traffic": Unkeyed()}), replications=2)
