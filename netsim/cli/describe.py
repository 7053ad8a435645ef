"""`list`, `show` and `new`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from netsim.cli import options
from netsim.cli.output import say, show, show_json


def list_parts(as_json: options.Json = False) -> None:
    """List scenarios, policies, wardens and other parts."""
    from netsim.registry.entry_points import FAMILIES, summaries
    from netsim.terminal import make_table

    families = {family: summaries(family) for family in FAMILIES}
    if as_json:
        return show_json(families)
    for family, parts in families.items():
        show(make_table([family.ljust(14), ""], parts.items(), words=2))
        say("")


def show_scenario(
    scenario: options.ScenarioName,
    plot: Annotated[Path | None, Option(help="Draw the layout to this new .png, .pdf or .svg file.")] = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Print every resolved value of a scenario, as TOML that runs."""
    import networkx as nx

    from netsim.channel.nodes import KINDS
    from netsim.engine.setup import check_scenario
    from netsim.numerics.units import to_db
    from netsim.scenario.toml import to_toml
    from netsim.topology import nodes_of_kind

    resolved = options.resolve(scenario, settings)
    network = check_scenario(resolved)
    if plot is not None:
        from netsim.results.layout_plot import plot_layout
        from netsim.results.plots import check_new_figure, save_figure

        check_new_figure(plot)
        save_figure(plot_layout(network), plot)
    if as_json:
        return show_json(resolved.to_dict())
    say(to_toml(resolved))
    noise = (network.relay_noise_mw, network.destination_noise_mw, network.warden_noise_mw)
    for kind in KINDS:
        names = nodes_of_kind(network.graph, kind)
        if kind == "interferer" and (expected := resolved.topology.expected_interferers) is not None:
            say(f"# interferer: a Poisson field of {expected:.4g} on average.")
            continue
        places = (network.graph.nodes[name].get("position") for name in names[:12])
        shown = [
            f"{name} ({', '.join(f'{round(metres, 4):z.12g}' for metres in place)})" if place else name
            for name, place in zip(names, places, strict=False)
        ]
        say(f"# {kind} ({len(names):,}): {', '.join(shown)}{', ...' * (len(names) > 12)}".replace("\n", " "))
    measured = len(nx.get_edge_attributes(network.graph, "path_loss_db"))
    say(f"# Positions are in metres. Links with a measured path loss: {measured:,}.")
    if unused := network.graph.graph["unused"]:
        say(f"# Not used from the file: {', '.join(unused)}.".replace("\n", " "))
    for note in network.graph.graph["notes"]:
        say(f"# Note: {note}".replace("\n", " "))
    hops = f"{network.hops} hop{'s' * (network.hops > 1)}"
    say(
        f"# These give {hops} of {network.radiometer.samples:,} samples, and {len(network.groups):,} groups of wardens."
    )
    say("# Noise power: {:.1f} dBm at relays, {:.1f} at the destination, {:.1f} at wardens.".format(*to_db(noise)))


def new(
    file: Annotated[Path, Argument(help="The .toml file to write.", show_default=False)],
    start: Annotated[str, Option("--from", help="The scenario to start from.")] = "paper",
    settings: options.Settings = None,
) -> None:
    """Write a commented scenario file to start from."""
    from netsim.errors import InputError
    from netsim.files import refuse_existing, write_text
    from netsim.scenario.toml import to_toml

    if file.suffix.lower() != ".toml":
        raise InputError(f"{file}: a scenario file's name must end in .toml.")
    refuse_existing(file)
    write_text(file, to_toml(options.resolve(start, settings).with_changes({"name": file.stem}), template=True))
    say(f"Wrote {file}. Edit it, then: netsim run {file}", stderr=True)
