import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from oracles import records_of, reference

import netsim
from netsim.topology import build_graph

ROWS = [("s", 0, 0, "source"), ("d", 100.5, 0, "destination"), ("r", 50.25, -3.5, ""), ("w", -30, 120, "Warden")]
CLEAN = "name,x,y,role\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)


def from_file(path, **keys):
    return netsim.Scenario().with_changes(
        {"topology.file": path, **{f"topology.{key}": value for key, value in keys.items()}}
    )


def positions(scenario):
    return {name: np.array(position) for name, position in build_graph(scenario).nodes(data="position")}


def written(tmp_path, text, name="nodes.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " | "),
        CLEAN.replace("role", "Type"),
        CLEAN.replace("100.5", '"100,5"').replace("50.25,-3.5", '"50,25","-3,5"'),
        "\ufeff" + CLEAN.replace("name,x,y,role", "Name, X (m), Y_M, ROLE").replace("\n", "\r\n"),
        "x y positions, 2024\n\n# surveyed\n" + CLEAN.replace("\n", ",,\n,,,,,\n"),
        "role;y_cm;x_cm;name\n" + "".join(f"{role};{y * 100};{x * 100};{name}\n" for name, x, y, role in ROWS),
    ],
)
def test_a_file_as_people_save_it(tmp_path, text):
    graph = build_graph(from_file(written(tmp_path, text)))
    assert dict(graph.nodes(data=True)) == {
        name: {"kind": role.lower() or "relay", "position": pytest.approx((x, y, 0))} for name, x, y, role in ROWS
    }


@pytest.mark.parametrize(
    "text",
    [
        "1 0 0\n2 100,5 0\n3 50 -3,5\n4 9 9\n",
        "The lab\n1,0,0\n2,100.5,0\n\n3,50,-3.5\n4,9,9",
        "0;0\n100,5;0\n50;-3,5\n9;9",
    ],
)
def test_plain_columns(tmp_path, text):
    found = positions(from_file(written(tmp_path, text), source=1, destination=2, wardens=[4]))
    assert [found["2"].tolist(), found["3"].tolist()] == [[100.5, 0, 0], [50, -3.5, 0]]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (CLEAN.replace("100.5", "100,5").replace("50.25,-3.5", "50,25,-3,5"), "decimal commas"),
        ("name;x;y\na;1,234;0\nb;5;6", "decimals or thousands"),
        (CLEAN.replace("50.25", "n/a"), "line 4: x = 'n/a'"),
        (CLEAN.replace("50.25", ""), "line 4"),
        (CLEAN + "#4,20,20,\n", "a node or a comment"),
        (CLEAN + "Total,120.75,116.5,\n", "row of totals"),
        (CLEAN.replace("r,", "s,"), "used twice"),
        (CLEAN.replace("Warden", "wardn"), "Did you mean warden"),
        (CLEAN.replace("Warden", ""), "topology.wardens"),
        ("0 0 1\n100 0 1\n50 5 2\n", "which columns are the names"),
        ("id north east\n1 0 0\n2 5 5\n", "a header or a title"),
        ("1 0 O\n2 5 5\n3 6 6\n", "above line 2"),
        ("name,x,y,role\ns,18.6,54.2,source\nd,21,52.2,destination\nr,19,53,\nw,20,50,warden", "topology.unit"),
        (
            "name,lat,lon,role\ns,118.6,54.2,source\nd,21,52.2,destination\nr,19,53,\nw,20,50,warden",
            "latitude lies beyond",
        ),
        ("", "found no positions"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, text, named):
    with pytest.raises(netsim.InputError, match=r"nodes\.csv") as error:
        build_graph(from_file(written(tmp_path, text)))
    assert named in str(error.value)


def small_graph():
    graph = nx.Graph()
    graph.add_nodes_from((name, {"x": float(x), "y": float(y), "role": role or "relay"}) for name, x, y, role in ROWS)
    graph.add_edge("w", "s", path_loss_db=120.0)
    graph.add_edge("s", "r", length=3.0)
    return graph


@pytest.mark.parametrize("suffix", ["graphml", "gml", "json", None])
def test_a_measured_loss_replaces_the_distance_law(tmp_path, suffix):
    path = tmp_path / f"net.{suffix}"
    writers = {"graphml": nx.write_graphml, "gml": nx.write_gml}
    writers.get(suffix, lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph, edges="links"))))(
        small_graph(), path
    )
    scenario = from_file(path) if suffix else netsim.Scenario().with_changes({"topology.graph": small_graph()})
    links = netsim.replay(scenario, 0, 0, policy="max-min").to_graph().edges
    assert links["s", "w"]["mean_gain_db"] == pytest.approx(-120)
    assert links["s", "r"]["mean_gain_db"] == pytest.approx(-40 - 30 * np.log10(np.hypot(50.25, 3.5)))


def test_a_file_is_relative_to_its_scenario_and_gives_what_positions_give(cli):
    Path("site").mkdir()
    Path("site/n.csv").write_text("name,x,y\nS,0,0\nD,100,0\nR1,50,0\nW1,-30,120\n")
    Path("site/s.toml").write_text('[topology]\nfile="n.csv"\nsource="S"\ndestination="d"\nwardens=["W1"]')
    assert netsim.run("site/s.toml", policy="fixed").rate == netsim.run(reference("no-jammer")).rate
    assert cli("show", "site/s.toml", "--plot", "p.png").code == 0 and Path("p.png").stat().st_size > 5000
    assert "Did you mean W1" in cli("run", "site/s.toml", "--set", 'topology.wardens=["W11"]').err
    assert "node names" in cli("run", "site/s.toml", "--set", "topology.relays=3").err


@pytest.mark.parametrize("name", ["indoor", "field", "large"])
def test_built_in_scenarios_carry_data_covertly(name):
    result = netsim.run(name, replications=40, slots=5)
    assert result.covert and result.covert_rate.ci95[0] > 0


def public(data, name, source, destination, warden, **keys):
    return from_file(data / "topologies" / name, source=source, destination=destination, wardens=[warden], **keys)


MAC = "14-15-92-00-12-91-"


@pytest.mark.parametrize(
    ("name", "roles", "nodes", "low", "high"),
    [
        ("intel_mote_locs.txt", (1, 20, 42), 54, (0.5, 1, 0), (40.5, 31, 0)),
        (
            "iotlab_grenoble.csv",
            (MAC + "b2-ce", MAC + "bd-c0", MAC + "cd-f2"),
            250,
            (1.91, 27.37, 0.2),
            (17.08, 42.95, 3.7),
        ),
        (
            "iotlab_strasbourg.csv",
            (MAC + "c0-d8", MAC + "b2-a7", MAC + "c6-f0"),
            240,
            (0.93, 0.98, 0.5),
            (7.93, 9.98, 2.5),
        ),
    ],
)
def test_public_layouts_in_metres(data, name, roles, nodes, low, high):
    scenario = public(data, name, *roles)
    found = np.array(list(positions(scenario).values()))
    assert (len(found), *found.min(0), *found.max(0)) == pytest.approx((nodes, *low, *high))
    for policy in ("rrs", "rlrs"):
        assert np.isfinite(records_of(scenario, policy=policy, replications=3)[0].sinr).all()


@pytest.mark.parametrize(
    ("name", "roles", "keys", "nodes", "apart_km"),
    [
        ("polska.gml", ("Gdansk", "Warsaw", "Krakow"), {}, 12, 273.93),
        ("polska.json", ("Gdansk", "Warsaw", "Krakow"), {"unit": "degrees"}, 12, 273.93),
        ("Abilene.graphml", ("New York", "Chicago", "Seattle"), {}, 11, 1146),
        ("metr_la_sensors.csv", (773869, 767541, 767542), {}, 207, 8.556),
    ],
)
def test_public_layouts_in_degrees(data, name, roles, keys, nodes, apart_km):
    scenario = public(data, name, *roles, **keys)
    found = positions(scenario)
    assert len(found) == nodes
    assert np.linalg.norm(found[str(roles[0])] - found[str(roles[1])]) == pytest.approx(1000 * apart_km, rel=2e-3)
    assert netsim.run(scenario, replications=3, slots=3).covert
    if keys:
        with pytest.raises(netsim.InputError, match="metres or degrees"):
            positions(public(data, name, *roles))


def test_a_header_in_a_comment_gives_its_units(tmp_path):
    path = written(tmp_path, "# name y_km x_km\n1 0 0\n2 0 0.1\n3 0.5 0\n4 2 2\n")
    assert positions(from_file(path, source=1, destination=2, wardens=[4]))["3"].tolist() == [0, 500, 0]


def test_a_warden_left_off_the_list_does_not_become_a_relay(tmp_path):
    assert "w" not in build_graph(from_file(written(tmp_path, CLEAN + "v,9,9,\n"), wardens=["v"]))


def test_a_misspelt_loss_is_refused(paper):
    graph = small_graph()
    graph.add_edge("w", "r", pathloss_db=90)
    with pytest.raises(netsim.InputError, match="Did you mean path_loss_db"):
        build_graph(paper.with_changes({"topology.graph": graph}))
