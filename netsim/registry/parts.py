"""Builds a part from its kind, and checks its options against its constructor."""

import inspect
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from pydantic import ConfigDict, ValidationError, create_model

from netsim.channel.fading import Fading
from netsim.channel.laws import LinkLaws
from netsim.channel.motion import Motion
from netsim.channel.path_loss import PathLoss, check_path_loss, from_function
from netsim.channel.rates import RateModel
from netsim.copying import copy_of
from netsim.errors import InputError, suggest
from netsim.policies.base import Actor, Planner, Policy
from netsim.processes.base import Process
from netsim.registry.entry_points import is_ours, load_registered, registered
from netsim.registry.user_code import load_object, names_code
from netsim.routing.base import Routing
from netsim.scenario import Part, limits
from netsim.scenario.explain import explain
from netsim.scenario.sections import Channel
from netsim.traffic.base import Traffic
from netsim.wardens.base import WardenStrategy

Built = TypeVar("Built")


def from_argument(value: Any) -> Any:
    """A part as the user typed or passed it: the one place where `file.py:Name` is run."""
    return Part(kind=value, instance=load_object(value)) if names_code(value) else value


def parts_of(design_against: Any) -> tuple[Part, ...]:
    """One strategy, or a list of them."""
    listed = design_against if isinstance(design_against, list | tuple) else [design_against]
    try:
        return tuple(Part.of(from_argument(each)) for each in listed)
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"design_against: {error}.") from None


def build_policy(part: Part) -> Policy:
    if part.instance is None and part.kind.lower() not in registered("policies") and Path(part.kind).exists():
        part = Part(kind="rlrs", options={**part.options, "path": part.kind})
    policy = _build(part, "policies", "policy", Policy)
    if not isinstance(policy, Actor | Planner):
        raise InputError(f"policy: {part.kind} must derive from netsim.Actor or netsim.Planner.")
    return policy


def build_strategy(part: Part, key: str = "wardens.strategy") -> WardenStrategy:
    return _build(part, "wardens", key, WardenStrategy)  # type: ignore[type-abstract]


def build_link_laws(channel: Channel) -> list[LinkLaws]:
    """Those of every link, and then those of `[[channel.links]]`."""
    every = LinkLaws((), _path_loss(channel.path_loss, channel, "channel"), 0.0, _fading(channel.fading, "channel"))
    key = "channel.links"
    return [
        every,
        *(
            LinkLaws(each.between, _path_loss(each.path_loss, channel, key), each.gain_db, _fading(each.fading, key))
            for each in channel.links
        ),
    ]


def _fading(part: Part | None, table: str) -> Fading | None:
    return None if part is None else _build(part, "fading", f"{table}.fading", Fading)  # type: ignore[type-abstract]


def _path_loss(part: Part | None, channel: Channel, table: str) -> PathLoss | None:
    if part is None:
        return None
    if callable(part.instance) and not isinstance(part.instance, type | PathLoss):
        part = part.model_copy(update={"instance": from_function(part.instance)})
    law = _build(part, "path_loss", f"{table}.path_loss", PathLoss).under(channel)  # type: ignore[type-abstract]
    if not is_ours(law):
        check_path_loss(law)
    return law


def build_rate_model(part: Part) -> RateModel:
    return _build(part, "rates", "radio.rate_model", RateModel)  # type: ignore[type-abstract]


def build_motion(part: Part, key: str) -> Motion:
    return _build(part, "motion", f"motion.{key}", Motion)  # type: ignore[type-abstract]


def build_routing(part: Part) -> Routing:
    return _build(part, "routing", "routing", Routing)  # type: ignore[type-abstract]


def build_traffic(part: Part, key: str) -> Traffic:
    traffic = _build(part, "traffic", key, Traffic)  # type: ignore[type-abstract]
    if type(traffic.queue_messages) is not int or not 1 <= traffic.queue_messages <= limits.QUEUE_MESSAGES:
        raise InputError(f"{key}: queue_messages must be a whole number from 1 to {limits.QUEUE_MESSAGES:,}.")
    return traffic


def build_process(part: Part, key: str) -> Process:
    return _build(part, "processes", f"processes.{key}", Process)  # type: ignore[type-abstract]


def _build(part: Part, family: str, key: str, base: type[Built]) -> Built:
    made = part.instance if part.instance is not None else _look_up(part.kind, family, key)
    if isinstance(made, base):
        if part.options:
            raise InputError(f"{key}: an object takes no options. Give them to its constructor.")
        return copy_of(made)
    if not (isinstance(made, type) and issubclass(made, base)):
        bases = "Actor or netsim.Planner" if base is Policy else base.__name__
        if inspect.isroutine(made):
            methods = "bid and jam" if base is Policy else ", ".join(sorted(getattr(base, "__abstractmethods__", ())))
            raise InputError(
                f"{key}: {part.kind} is a function. Write a class that derives from "
                f"netsim.{'Actor' if base is Policy else bases}, and defines {methods}."
                + (" A function trained in an environment goes into netsim.FunctionActor." if base is Policy else "")
            )
        raise InputError(f"{key}: {part.kind} must derive from netsim.{bases}.")
    if inspect.isabstract(made):
        missing = ", ".join(sorted(getattr(made, "__abstractmethods__", ())))
        raise InputError(f"{key}: {part.kind} must define {missing}.")
    built: Built = made(**_checked_options(made, part.options, key))
    return built


def _look_up(kind: str, family: str, key: str) -> Any:
    if kind.lower() in registered(family):
        return load_registered(family, kind)
    if names_code(kind):
        raise InputError(
            f"{key} = {kind!r}: a scenario never runs code. "
            "Pass it as an object, or a policy or strategy with --policy, --warden or --design-against."
        )
    folder = " A folder that `netsim train` wrote also serves." if family == "policies" else ""
    if family == "wardens" and kind.lower() == "kl":
        raise InputError(f'{key} = "kl": that is no strategy. Set covertness.measure = "kl".')
    raise InputError(f"{key} = {kind!r}: unknown. {suggest(kind.lower(), registered(family))}{folder}")


def _checked_options(part_class: type, options: dict[str, Any], key: str) -> dict[str, Any]:
    parameters = [
        parameter
        for parameter in inspect.signature(part_class).parameters.values()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    ]
    if not options and all(parameter.default is not parameter.empty for parameter in parameters):
        return {}
    hints = get_type_hints(part_class.__init__, include_extras=True)  # type: ignore[misc]
    fields: dict[str, Any] = {
        parameter.name: (hints.get(parameter.name, Any), ... if parameter.default is parameter.empty else None)
        for parameter in parameters
    }
    config = ConfigDict(extra="forbid", arbitrary_types_allowed=True, coerce_numbers_to_str=True)
    model = create_model("Options", __config__=config, **fields)
    try:
        checked = model.model_validate(options)
    except ValidationError as error:
        options_are = f"takes: {', '.join(fields)}" if fields else "takes no options"
        raise InputError(f"{explain(error, model, f'{key}.')} ({part_class.__name__} {options_are}.)") from None
    return {name: getattr(checked, name) for name in options}
