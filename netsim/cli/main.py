"""The `netsim` command."""

import io
import sys

from typer import Typer

from netsim import interrupts
from netsim.cli import describe, experiment, inspect, learn, simulate
from netsim.cli.output import say
from netsim.errors import InputError

app = Typer(
    help="Simulate covert relay networks. Start with: netsim compare paper",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(simulate.run)
app.command()(simulate.compare)
app.command()(simulate.audit)
app.command()(inspect.inspect)
app.command()(inspect.replay)
app.command()(inspect.iq)
app.command()(experiment.sweep)
app.command()(experiment.reproduce)
app.command()(learn.train)
app.command()(learn.export)
app.command("list")(describe.list_parts)
app.command("show")(describe.show_scenario)
app.command()(describe.new)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with interrupts.stoppable():
            app(prog_name="netsim")
    except KeyboardInterrupt:
        sys.exit(130)
    except InputError as error:
        say(f"Error: {error}", "red", stderr=True)
        sys.exit(2)
