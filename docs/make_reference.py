"""Writes reference.md from the code."""

import inspect
import re
from functools import cached_property
from pathlib import Path

import netsim
from netsim import files, testing
from netsim.engine.design import Design
from netsim.experiments.sweeps.table import Sweep
from netsim.network.feedback import Feedback
from netsim.network.public import PublicView
from netsim.numerics.keyed import Stream
from netsim.policies.central_view import Candidate
from netsim.registry.entry_points import FAMILIES, load_registered, registered, summaries
from netsim.results.collections import Audit, Comparison
from netsim.results.messages import Messages
from netsim.results.result import DetectionError, FlowResult
from netsim.scenario import limits
from netsim.scenario.sections import Flow
from netsim.scenario.toml import format_value
from netsim.scenario.values import Section
from netsim.trace.columns import TABLES
from netsim.trace.message_story import MessageView
from netsim.trace.reader import Trace
from netsim.trace.slot_view import SlotView
from netsim.wardens.base import WardenFeedback
from netsim_agents.environments.relay_env import RelayEnv
from netsim_agents.export.export import export
from netsim_agents.training.train import train

FUNCTIONS = [netsim.load, netsim.run, netsim.compare, netsim.audit, netsim.sweep, netsim.replay, netsim.read_trace]
FUNCTIONS += [netsim.iq, netsim.score, testing.check_policy, testing.check_warden, train, export]
CLASSES = [
    netsim.Scenario,
    netsim.Result,
    FlowResult,
    Comparison,
    Audit,
    Sweep,
    netsim.Estimate,
    DetectionError,
    Messages,
    netsim.Simulation,
    netsim.SlotRecord,
    Trace,
    SlotView,
    MessageView,
]
CLASSES += [
    netsim.Actor,
    netsim.BidView,
    netsim.JamView,
    netsim.HopView,
    PublicView,
    Feedback,
    netsim.Planner,
    netsim.CentralView,
    Candidate,
    netsim.Routing,
    netsim.GraphRouting,
    netsim.RouteView,
    netsim.Process,
    netsim.NodeHandle,
    netsim.Traffic,
]
CLASSES += [
    netsim.WardenStrategy,
    netsim.Outlook,
    netsim.Heard,
    WardenFeedback,
    netsim.PathLoss,
    netsim.Fading,
    netsim.RateModel,
    netsim.Motion,
    Stream,
    Design,
    RelayEnv,
    netsim.RelayVectorEnv,
    netsim.FunctionActor,
]
LIMITS = {
    "Relays; and dedicated jammers": limits.RELAYS,
    "Wardens": limits.WARDENS,
    "Interferers": limits.INTERFERERS,
    "Flows": limits.FLOWS,
    "Rounds of announcements": limits.ROUNDS,
    "Hops in a slot": limits.HOPS,
    "Transmissions by processes in one slot": limits.TRANSMISSIONS,
    "Groups of wardens": limits.GROUPS,
    "Samples in a hop": limits.SAMPLES,
    "Slots in a message": limits.MESSAGE_SLOTS,
    "Slots in a window": limits.WINDOW_SLOTS,
    "Entries in channel.links": limits.LINK_LAWS,
    "Gains in a .npy file": limits.RECORDED_GAINS,
    "Samples that a strategy reads in a hop": limits.SAMPLES_READ,
    "Samples in the recordings of a slot, or in one that is scored": limits.SAMPLES_IN_RECORDINGS,
    "Messages in a queue": limits.QUEUE_MESSAGES,
    "Messages that arrive in one slot": limits.MESSAGES_A_SLOT,
    "Bits in a message": limits.MESSAGE_BITS,
    "Replications times flows, with queued traffic": limits.QUEUED_REPLICATIONS,
    "Slots in a run, over all replications": limits.SLOTS,
    "Points in a sweep": limits.SWEEP_POINTS,
    "Bytes in a scenario or topology file": files.MOST_BYTES,
    "Lines in a file of columns": limits.NODES_IN_FILE,
    "A coordinate, in metres": int(limits.COORDINATE_M),
}


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def arguments(function):
    parameters = [
        p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values() if p.name != "self"
    ]
    return str(inspect.Signature(parameters))


def scenario_keys():
    scenario = netsim.Scenario()
    values, fields = scenario.to_dict(), netsim.Scenario.model_fields
    yield "## Scenario keys"
    loose = [name for name, value in scenario if not isinstance(value, Section)]
    yield table(
        ["Key", "Default", "Meaning"],
        [
            (f"`{name}`", "" if values[name] is None else f"`{format_value(values[name])}`", fields[name].description)
            for name in loose
        ],
    )
    for name, section in scenario:
        if isinstance(section, Section):
            yield f"### `[{name}]`\n\n{type(section).__doc__}"
            shown = {key: "" if value is None else f"`{format_value(values[name][key])}`" for key, value in section}
            yield table(
                ["Key", "Default", "Meaning"],
                [(f"`{key}`", shown[key], field.description) for key, field in section.known_keys().items()],
            )
    yield f"### `[[flows]]`\n\n{Flow.__doc__}"
    yield table(["Key", "Meaning"], [(f"`{key}`", field.description) for key, field in Flow.known_keys().items()])
    yield "## Limits\n\nInput past these is refused at once."
    yield table(["Size", "At most"], [(what, f"{most:,}") for what, most in LIMITS.items()])


def parts():
    yield "## Parts"
    yield table(
        ["Family", "Name and options", "What it is"],
        [
            (family, f"`{name}{arguments(load_registered(family, name))}`".replace("()", ""), summary)
            for family in FAMILIES
            for name, summary in summaries(family).items()
            if registered(family)[name].dist.name == "covert-netsim"
        ],
    )


def trace_columns():
    yield "## Trace columns\n\nEvery table starts with `replication` and `slot`, both from 0."
    for name, (what, columns) in TABLES.items():
        yield f"### `{name}`\n\n{what}"
        yield table(["Column", "Meaning"], [(f"`{column}`", meaning) for column, meaning in columns.items()])


def members(cls):
    """Documented members, but for those of a base class that has an entry of its own."""
    for base in cls.__mro__:
        if base is not cls and (base in CLASSES or not re.match("netsim", base.__module__)):
            break
        for name, member in vars(base).items():
            if (
                name[0] != "_"
                and (inspect.isfunction(member) or isinstance(member, property | cached_property))
                and member.__doc__
            ):
                yield f"`{name}{arguments(member) if inspect.isfunction(member) else ''}`", member.__doc__


def api():
    yield "## API"
    for function in FUNCTIONS:
        home = "netsim" if function.__name__ in dir(netsim) else function.__module__
        yield f"### {function.__name__}"
        yield f"```text\n{home}.{function.__name__}{arguments(function)}\n\n{inspect.getdoc(function)}\n```"
    for cls in CLASSES:
        summary, _, details = inspect.getdoc(cls).partition("\n\n")
        bases = [
            f" It has all that [{base.__name__}](#{base.__name__.lower()}) has."
            for base in cls.__bases__
            if base in CLASSES
        ]
        yield f"### {cls.__name__}\n\n{summary}{''.join(bases)}"
        if cls in (netsim.Simulation, RelayEnv, netsim.RelayVectorEnv, netsim.FunctionActor):
            details = f"{cls.__name__}{arguments(cls)}\n\n{details}"
        elif fields := [name for name in getattr(cls, "__dataclass_fields__", ()) if name[0] != "_"]:
            details = f"Fields: {', '.join(fields)}\n\n{details}"
        yield from [f"```text\n{details.strip()}\n```"] if details else []
        yield from [table(["Member", "Meaning"], rows)] if (rows := list(members(cls))) else []


def reference():
    return (
        "\n\n".join(
            [
                "# Reference\n\nMade from the code by `make reference`.",
                *scenario_keys(),
                *parts(),
                *trace_columns(),
                *api(),
            ]
        )
        + "\n"
    )


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
