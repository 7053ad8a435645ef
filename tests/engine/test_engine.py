import gc
import tracemalloc

import numpy as np
import pytest
from oracles import records_of, reference

import netsim
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes
from netsim.engine.setup import Setup, compile_network


@pytest.mark.parametrize("policy", ["rrs", "max-min", "greedy"])
@pytest.mark.parametrize("relays", [8, [[50, 0], [20, 60], [90, -70]]])
def test_lane_count_changes_no_bit(paper, policy, relays):
    scenario = paper.with_changes({"topology.relays": relays})
    first, *others = (
        netsim.run(scenario, policy=policy, replications=3, slots=70, lanes=lanes).to_dict() for lanes in (None, 2, 37)
    )
    assert others == [first, first]


def test_torch_actors_agree_across_lane_counts_to_rounding(paper):
    one, many = (netsim.run(paper, replications=6, slots=5, lanes=lanes) for lanes in (1, None))
    assert one.rate.mean == pytest.approx(many.rate.mean, rel=1e-4)


def test_seed_zero_is_a_seed_and_others_differ(paper):
    rates = [netsim.run(paper, policy="max-min", replications=50, seed=seed).rate for seed in (0, 0, 1)]
    assert rates[0] == rates[1] != rates[2]


def test_replications_differ_and_one_reruns_alone(paper):
    together = records_of(paper, 3, policy="rrs", replications=5)[-1]
    alone = records_of(paper, 3, policy="rrs", replications=range(3, 4))[-1]
    assert len(np.unique(together.sinr[:, 0])) == 5
    for name in ("sinr", "positions_m", "alarm", "jam_mw", "active"):
        assert np.array_equal(getattr(together, name)[3], getattr(alone, name)[0])


@pytest.mark.parametrize("replications", [1, 30])
def test_forty_slots_and_sixty_give_a_hundred(replications):
    simulation = netsim.Simulation(reference("no-jammer"), replications=replications)
    simulation.run(40)
    whole = netsim.run(reference("no-jammer"), replications=replications, slots=100)
    assert simulation.run(60).to_dict() == whole.to_dict()


def test_adding_a_relay_changes_no_other_link(paper):
    eight, nine = (
        records_of(paper.with_changes({"topology.relays": count}), policy="fixed", replications=50)[0]
        for count in (8, 9)
    )
    assert np.array_equal(eight.sinr, nine.sinr) and np.array_equal(eight.alarm, nine.alarm)
    from_source = [record._conduct.slot.sensing.helpers_to(record.network.source)[:8] for record in (eight, nine)]
    assert np.array_equal(*from_source)


def public_values(view):
    values = {name: getattr(view, name) for name in dir(view) if not name.startswith("_")}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


def test_no_view_holds_the_activity_or_a_wardens_fading(paper):
    class OtherFadingAtWardens(netsim.Fading):
        def sample(self, random):
            heard = np.isin(random.node, wardens) | np.isin(random.other, wardens)
            return np.where(heard, random.named("other").exponential(), random.exponential())

    wardens, seen, energies = compile_network(paper).keys[-4:], [], []
    for changes in ({"source.activity": 0}, {"source.activity": 1}, {"channel.fading": OtherFadingAtWardens()}):
        engine = Engine(Setup.bare(paper.with_changes({"source.activity": 0, **changes})), Lanes.of(range(20)), seed=0)
        values = [public_values(view) for view in engine.open_slot()[0]]
        rounds = engine.send_bids(np.random.default_rng(0).random((1, 8, 20)))
        (views,) = rounds.turns()
        seen.append(
            [*values, *map(public_values, views), public_values(views[0].public), *map(public_values, views[0].hops)]
        )
        for view in views:
            rounds.announce(view.number, np.zeros(20))
        record = engine.finish_slot()
        energies.append(record._hops[0].air.energy(record._conduct.fusion.everyone(1).radiometers(1)))
    assert {"gain_from_source", "gain_to_forwarder", "mean_gain_to_wardens"} <= seen[0][8].keys()
    assert "forwarder" not in seen[0][0]
    for other, energy in zip(seen[1:], energies[1:], strict=True):
        np.testing.assert_equal(other, seen[0])
        assert (energy != energies[0]).all()


class Constant(netsim.Actor):
    def __init__(self, bid=0.0, jam_dbm=0.0):
        self.values = bid, jam_dbm

    def bid(self, view):
        return np.full(view.lanes, self.values[0])

    def jam(self, view):
        return np.full(view.lanes, self.values[1])


@pytest.mark.parametrize(
    ("changes", "asked_dbm", "sent_mw"),
    [
        ({}, 10, 10),
        ({}, np.inf, 100),
        ({}, -np.inf, 0),
        ({"jamming.max_power_dbm": -10}, 10, 0.1),
        ({"jamming.power_dbm": -10}, 10, 0.1),
        ({"jamming.power_dbm": -10}, -np.inf, 0),
        ({"jamming.total_power_dbm": 10}, 10, 10 / 3),
        ({"jamming.enabled": False}, 10, 0),
    ],
)
def test_jamming_keys_and_dedicated_jammers(paper, changes, asked_dbm, sent_mw):
    scenario = paper.with_changes({"topology.relays": 3, "topology.jammers": [[0, 90]], **changes})
    (record,) = records_of(scenario, policy=Constant(-np.inf, asked_dbm), replications=2)
    assert record.forwarder.tolist() == [0, 0]  # The lower number wins a tie.
    assert record.jam_mw[0] == pytest.approx([0, sent_mw, sent_mw, sent_mw])


def test_rrs_draws_roles_evenly_and_a_dedicated_jammer_never_forwards(paper):
    scenario = paper.with_changes({"topology.relays": 3, "topology.jammers": 1})
    (record,) = records_of(scenario, policy="rrs", replications=9000)
    assert np.bincount(record.forwarder, minlength=4) / 9000 == pytest.approx([1 / 3] * 3 + [0], abs=0.02)
    assert (record.jam_mw > 0).mean(axis=0) == pytest.approx([2 / 9] * 3 + [1 / 3], abs=0.02)
    assert record.total_jam_mw == pytest.approx(100)


@pytest.mark.parametrize("policy", ["rrs", "max-min", "greedy", "search", "rlrs"])
def test_a_users_process_switches_relays_off_at_a_slot(paper, policy):
    simulation = netsim.Simulation(paper.with_changes({"topology.relays": 3}), policy=policy, replications=60)

    def failures():
        yield simulation.at(2)
        simulation.switch_off("R1")
        yield simulation.at(4)
        simulation.switch_off("R2")
        simulation.switch_off("R3")

    simulation.env.process(failures())
    records = [simulation.step() for _ in range(5)]
    assert [(record.forwarder == 0).any() for record in records] == [True, True, False, False, False]
    assert not records[2].jam_mw[:, 0].any()
    assert np.array_equal(records[4].outage, records[4].active) and not records[4].sent.any()
    assert simulation.graph.nodes["R1"]["kind"] == "relay"


def test_each_relay_remembers_its_own_past_in_order(paper):
    class TakesTurns(netsim.Actor):
        forwarded = 0

        def bid(self, view):
            self.number = view.number
            return np.zeros(view.lanes) - self.forwarded

        def observe(self, feedback):
            self.forwarded = self.forwarded + (feedback.forwarder == self.number)

    assert [record.forwarder[0] for record in records_of(paper, 10, policy=TakesTurns())] == [*range(8), 0, 1]
    stepped = netsim.Simulation(paper, policy=TakesTurns(), replications=2).run(30)
    assert netsim.run(paper, policy=TakesTurns(), replications=2, slots=30).rate == stepped.rate


def test_a_planners_score_is_the_rate_that_the_engine_gives(paper):
    scores = []

    class Scored(netsim.Planner):
        def plan(self, view):
            forwarder, jam_dbm = (view.gain_from_source.argmax(axis=1), np.tile(np.arange(8.0) - 10, (view.lanes, 1)))
            scores.append(view.candidate(forwarder).rate(jam_dbm))
            return forwarder, jam_dbm

    (record,) = records_of(paper.with_changes({"jamming.total_power_dbm": 0}), policy=Scored(), replications=200)
    assert record.offered_rate.any() and record.offered_rate == pytest.approx(scores[0])


def test_planners_keep_a_fixed_power_covert_where_they_can(paper):
    quiet, greedy = netsim.compare(
        paper.with_changes({"source.power_dbm": -15}), ["max-min", "greedy"], replications=100
    )
    assert quiet.exposed_slots == 5000 and greedy.exposed_slots < 50 and greedy.covert_rate.mean > 0.1


def test_a_layout_may_be_a_function_of_a_generator(paper):
    scenario = paper.with_changes({"topology.relays": lambda rng: rng.normal([50, 0, 9], 1, (3, 3))})
    (record,) = records_of(scenario, policy="rrs", replications=400)
    assert record.positions_m[:, :3].mean(axis=(0, 1)) == pytest.approx([50, 0, 9], abs=0.15)
    assert record.positions_m[:, :3].std(axis=0) == pytest.approx(1, abs=0.15)


def test_records_are_read_only_and_stay_as_they_were(paper):
    simulation = netsim.Simulation(paper, policy="max-min", replications=4)
    record = simulation.step()
    bids = record.bids.copy()
    simulation.run(3)
    assert np.array_equal(record.bids, bids)
    with pytest.raises(ValueError, match="read-only"):
        record.bids[0] = 1


@pytest.mark.parametrize(("returned", "named"), [(1.0, r"shape \(\)"), ([np.nan] * 2, "NaN"), (None, "NoneType")])
def test_a_broken_part_is_named(paper, returned, named):
    class Broken(netsim.Actor):
        def bid(self, view):
            return returned

    with pytest.raises(netsim.PartError, match=rf"Broken.bid returned {named}.*shape \(2,\)"):
        netsim.run(paper, policy=Broken(), replications=2, slots=1)


@pytest.mark.parametrize("policy", ["rrs", "greedy", "rlrs"])
def test_finished_batches_are_freed_without_the_collector(paper, policy):
    def peak_bytes(batches):
        tracemalloc.start()
        netsim.run(paper, policy=policy, replications=2000 * batches, slots=2, lanes=2000)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(1)
    gc.disable()
    try:
        assert peak_bytes(12) < 1.3 * peak_bytes(2)
    finally:
        gc.enable()
