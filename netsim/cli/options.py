"""Options that several commands share."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from netsim.scenario import Scenario

ScenarioName = Annotated[
    str, Argument(metavar="SCENARIO", help="A built-in name, a .toml file, or file.py:name.", show_default=False)
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a scenario key, such as topology.relays=12.")
]
_POLICY_HELP = "A name from `netsim list`, a trained folder, or file.py:Name."
Policy = Annotated[str | None, Option("--policy", help=f"{_POLICY_HELP} Default: the scenario's.")]
Policies = Annotated[list[str] | None, Option("--policy", help=f"{_POLICY_HELP} Repeat it for each.")]
Warden = Annotated[str | None, Option("--warden", help="The wardens' strategy: a name, or file.py:Name.")]
Replications = Annotated[int, Option("--replications", help="Independent repeats, each with its own layout.")]
Slots = Annotated[int | None, Option("--slots", help="Slots in each replication. Default: 50, or whole messages.")]
Wardens = Annotated[
    list[str] | None, Option("--warden", help="A strategy's name, or file.py:Name. Repeat it for each.")
]
DesignAgainst = Annotated[
    list[str] | None,
    Option("--design-against", help="A strategy that the network backs off for, or all. Repeat it for each."),
]
Seed = Annotated[int, Option("--seed", help="Fixes every random draw.")]
Jobs = Annotated[int | None, Option("--jobs", help="Worker processes; 1 keeps to one core. Default: all cores.")]
Dask = Annotated[str | None, Option("--dask", metavar="ADDRESS", help="Use the Dask scheduler at this address.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]


def resolve(
    name: str,
    settings: list[str] | None,
    policy: str | None = None,
    warden: str | None = None,
    against: list[str] | None = None,
) -> "Scenario":
    """Parts are chosen before `--set` is applied, so that it can give them options."""
    from netsim.engine.setup import check_scenario
    from netsim.errors import InputError
    from netsim.registry.scenarios import refuse_second_design, with_parts
    from netsim.scenario.toml import parse_settings

    refuse_second_design(against, changes := parse_settings(settings or ()))
    scenario = with_parts(name, policy, warden).with_changes(changes)
    if name.lower().endswith(".toml"):
        # Some faults show only once the parts are built; the message should still name the file.
        try:
            check_scenario(scenario)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    return scenario
