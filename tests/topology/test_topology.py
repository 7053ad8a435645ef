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


CASES = Path(__file__).parents[1] / "cases" / "files"
NAMED = {"source": "s", "destination": "d", "relays": ["r"], "wardens": ["w"]}


def from_source(path, **keys):
    found = positions(from_file(path, **{**NAMED, **keys}))
    return {name: (*(place - found["s"])[:2], place[2]) for name, place in found.items()}


@pytest.mark.parametrize(
    ("name", "node", "place"),
    [
        ("defaults.graphml", "d", (100, 0, 30)),
        ("defaults.graphml", "w", (0, 200, 2)),
        ("height_in_feet.csv", "w", (0, 10, 91.44)),
        ("unit_column.csv", "d", (100, 0, 0)),
        ("exponent.gml", "d", (100, 0, 0)),
        ("empty_height.csv", "w", (0, 133.43, 0)),
        ("missing_height.csv", "w", (0, 133.43, 515)),
        ("points.geojson", "d", (96.54, 0, 0)),
        *(
            (name, "w", (0, 200, 0))
            for name in (
                "parallel_edges.gml",
                "graphics_block.gml",
                "node_list.json",
                "easting.csv",
                "excel_windows.csv",
            )
        ),
    ],
)
def test_files_from_other_programs(name, node, place):
    assert from_source(CASES / name)[node] == pytest.approx(place, abs=0.05)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_names_survive_any_encoding_that_excel_saves(tmp_path, encoding):
    (tmp_path / "n.csv").write_bytes((CLEAN + "Brücke Süd,20,60,\n").replace("\n", "\r\n").encode(encoding))
    assert "Brücke Süd" in build_graph(from_file(tmp_path / "n.csv"))


@pytest.mark.parametrize("owner", ["node", "all"])
def test_graphml_defaults_give_roles_and_links(tmp_path, owner):
    role = f'<key id="r" for="{owner}" attr.name="role" attr.type="string"><default>warden</default></key><graph '
    text = (CASES / "defaults.graphml").read_text().replace("<graph ", role)
    graph = build_graph(from_file(written(tmp_path, text, "n.graphml"), source="s", destination="d", relays=["r"]))
    assert graph.nodes["w"]["kind"] == "warden" and graph.edges["s", "w"]["path_loss_db"] == 70


def with_column(label, values, title=""):
    rows = (f"{name},{x},{y},{value}\n" for (name, x, y, _), value in zip(ROWS, values, strict=True))
    return f"{title}name,x,y,{label}\n" + "".join(rows)


HEIGHTS = [1, 2, 3, 10]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (with_column("Antenna height in feet", HEIGHTS), (-30, 120, 3.048)),
        (with_column("altitudeMSL", HEIGHTS), (-30, 120, 10)),
        (with_column("Höhe [m]", HEIGHTS), (-30, 120, 10)),
        (with_column("z", HEIGHTS, "Positions in km; heights in m\n"), (-30_000, 120_000, 10)),
        (with_column("z", HEIGHTS, "# units: cm\n"), (-0.3, 1.2, 0.1)),
        (with_column("z", HEIGHTS, "5 km north of the town, DD/MM/YYYY\n"), (-30, 120, 10)),
        (with_column("z", HEIGHTS) + "All values in feet\n", (-9.144, 36.576, 3.048)),
        (with_column("z", HEIGHTS).replace("z\n", "z\n,cm,cm,m\n"), (-0.3, 1.2, 10)),
        (with_column("Height (')", HEIGHTS), (-30, 120, 3.048)),
        (with_column("z", HEIGHTS, "# heights in inches\n"), (-30, 120, 0.254)),
        (with_column("Einheit", ["cm"] * 4), (-0.3, 1.2, 0)),
        (with_column("z", HEIGHTS) + "spare,,,\n", (-30, 120, 10)),
    ],
)
def test_units_and_heights_are_used_wherever_they_stand(tmp_path, text, place):
    assert from_source(written(tmp_path, text))["w"] == pytest.approx(place)


US = "name,x,y\ns,-122.33,47.61\nd,-74.01,40.71\nr,-95.36,29.76\nw,-104.98,39.74\n"
NODES = [{"id": name, "x": x, "y": y} for name, x, y, _ in ROWS]


@pytest.mark.parametrize(
    ("suffix", "text", "named"),
    [
        ("csv", with_column("height (storeys)", HEIGHTS), "may hold heights"),
        ("csv", with_column("h", HEIGHTS), "may hold heights"),
        ("csv", with_column("z", [1, 2, 3, "NA"]), "node 'w', line 5: it has no z"),
        ("csv", with_column("unit", ["km", "km", "m", "km"]), "Use one unit"),
        ("csv", with_column("unit", ["px"] * 4), "no unit of length"),
        ("csv", with_column("z", HEIGHTS, "Site survey (km)\n"), "speaks of km"),
        ("csv", with_column("z", HEIGHTS, "1 unit = 5 m\n"), "speaks of a scale"),
        ("csv", with_column("altitude", HEIGHTS).replace("x,y", "x_km,y_km"), "in m or in km"),
        ("csv", with_column("class", ["gateway", "sink", "mote", "warden"]), "seems to give roles"),
        ("csv", with_column("is_warden", [0, 0, 1, 1]), "seems to give roles"),
        ("csv", US, "metres or degrees"),
        ("csv", "name,x,y\ns,-1.55,53.8\nd,-1.548,53.8\nr,-1.549,53.8\nw,-1.55,53.801\nnofix,0,0", "metres or degrees"),
        ("csv", with_column("z", HEIGHTS, "# in tens of metres\n"), "speaks of a scale"),
        ("csv", with_column("z", HEIGHTS).replace("x,y", "x_km,y_km"), "in m or in km"),
        ("gml", "\n".join(nx.generate_gml(nx.compose(small_graph(), nx.Graph([("s", "ww")])))), "ends at 'ww'"),
        ("csv", (CASES / "no_gps_fix.csv").read_text(), "node 'w'"),
        ("csv", (CASES / "easting.csv").read_text().replace("500000,5330200", "0,0"), "node 'w'"),
        ("json", json.dumps({"nodes": NODES, "links": [{"source": "s", "target": "ww"}]}), "'ww'.*Did you mean w"),
        ("json", json.dumps({"nodes": NODES, "links": [{"source": "s", "target": "w", "loss_db": 9}]}), "loss_db"),
        ("json", json.dumps({"nodes": NODES, "arcs": [{"a": "s", "b": "w", "path_loss_db": 9}]}), "arcs"),
        ("json", json.dumps([*NODES, NODES[0]]), "two nodes are named 's'"),
        ("graphml", (CASES / "defaults.graphml").read_text().replace('target="w"', 'target="v"'), "ends at 'v'"),
    ],
)
def test_what_bears_on_the_network_is_never_dropped(tmp_path, suffix, text, named):
    with pytest.raises(netsim.InputError, match=named):
        from_source(written(tmp_path, text, f"n.{suffix}"))


def test_a_node_in_yed_stands_at_the_centre_of_its_box(tmp_path):
    shape = '<y:ShapeNode><y:Geometry x="{}" y="{}" width="{w}" height="{w}"/></y:ShapeNode>'
    box = '<node id="{}"><data key="g">' + shape + "</data></node>"
    nodes = "".join(
        box.format(name, x - size / 2, y - size / 2, w=size)
        for (name, x, y, _), size in zip(ROWS, (30, 30, 30, 80), strict=True)
    )
    spaces = 'xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml"'
    text = f'<graphml {spaces}><key id="g" for="node" yfiles.type="nodegraphics"/><graph>{nodes}</graph></graphml>'
    assert from_source(written(tmp_path, text, "n.graphml"))["w"] == (-30, 120, 0)


def test_links_in_adjacency_json(tmp_path):
    path = written(tmp_path, json.dumps(nx.adjacency_data(small_graph())), "n.json")
    assert build_graph(from_file(path)).edges["s", "w"]["path_loss_db"] == 120


def test_columns_that_were_not_used_are_shown_and_can_be_ignored(cli, tmp_path):
    path = written(tmp_path, with_column("Korkeus", HEIGHTS))
    shown = cli("show", CASES / "roles.toml", "--set", f"topology.file={path}").out
    assert "# Not used from the file: Korkeus." in shown
    assert "Korkeus" in netsim.run(from_file(path, **NAMED), policy="rrs", replications=2).notes[0]
    assert from_source(written(tmp_path, with_column("h", HEIGHTS)), ignore="H")["w"] == (-30, 120, 0)


def test_the_result_names_a_warden_that_is_left_out(tmp_path):
    scenario = from_file(written(tmp_path, CLEAN + "v,9,9,\n"), wardens=["v"])
    assert netsim.run(scenario, policy="rrs", replications=2).notes[0].endswith("as the scenario asks: w.")


@pytest.mark.parametrize(
    "changes",
    [
        {"motion.w": {"kind": "path", "waypoints": [[0, 2]], "speed_m_s": 20}, "radio.slot_interval_s": 1},
        {"wardens.position_error_m": 100},
    ],
)
def test_a_measured_link_keeps_its_excess_loss_when_its_ends_move(changes):
    plain, walled = small_graph(), small_graph()
    plain.remove_edge("s", "w")
    walled.edges["s", "w"]["path_loss_db"] = 40 + 30 * np.log10(np.hypot(30, 120)) + 10
    plain_mw, walled_mw = (
        [record.power_mw[0, 0] for record in records_of(netsim.Scenario().with_changes(each), 6, policy="max-min")]
        for each in ({"topology.graph": graph, **changes} for graph in (plain, walled))
    )
    assert walled_mw == pytest.approx(10 * np.array(plain_mw))
