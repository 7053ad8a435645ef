"""The points of a sweep."""

import inspect
import math
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from netsim import interrupts
from netsim.errors import InputError
from netsim.registry.parts import from_argument
from netsim.registry.scenarios import ScenarioLike, load
from netsim.registry.user_code import load_object, names_code
from netsim.results.labels import legend_entry
from netsim.scenario import Part, Scenario, limits
from netsim.scenario.model import as_data
from netsim.scenario.toml import format_value
from netsim.scenario.values import Section, plain

ScenarioMaker = ScenarioLike | Callable[..., Scenario]


@dataclass(frozen=True)
class Point:
    """`scenario` is None if the point's values are refused, and `error` then says why."""

    labels: dict[str, Any]
    scenario: Scenario | None
    error: str = ""


def grid_points(
    scenario: ScenarioMaker,
    vary: Mapping[str, Iterable[Any]],
    policies: Sequence[Any] | None,
    wardens: Sequence[Any] | None,
    changes: Mapping[str, Any],
) -> list[Point]:
    axes = {key: _values(key, values) for key, values in vary.items()}
    parts = {
        "policy": _values("policies", policies or [None]),
        "wardens.strategy": _values("wardens", wardens or [None]),
    }
    size = math.prod(map(len, [*axes.values(), *parts.values()]))
    if size > limits.SWEEP_POINTS:
        raise InputError(f"The sweep has {size:,} points; the limit is {limits.SWEEP_POINTS:,}. Vary fewer values.")
    chosen_twice = [key for key in axes if key in changes or (policies and key in ("policy", "policy.kind"))]
    chosen_twice += [key for key in axes if wardens and key in ("wardens.strategy", "wardens.strategy.kind")]
    if chosen_twice:
        raise InputError(f"{chosen_twice[0]} is both varied and set. Give it once.")
    parts = {key: _told_apart(values) for key, values in parts.items()}
    make, arguments = _maker(scenario)
    points = []
    for values, (policy, warden) in product(product(*axes.values()), list(product(*parts.values()))):
        labels = dict(zip(axes, values, strict=True))
        chosen = {key: part for key, part in zip(parts, (policy, warden), strict=True) if part is not None}
        keys = {key: value for key, value in labels.items() if key not in arguments}
        try:
            made = make(**{key: value for key, value in labels.items() if key in arguments})
            made = made.with_changes(chosen).with_changes({**changes, **keys})
            points.append(
                Point(
                    {
                        **labels,
                        "policy": label_of(made.policy, keys, "policy"),
                        "warden": label_of(made.strategy, keys, "wardens.strategy"),
                    },
                    made,
                )
            )
        except (Exception, SystemExit) as error:  # A user's function may raise anything; the other points go on.
            interrupts.check()
            names = {
                name: Part.of(part).kind if part else "" for name, part in (("policy", policy), ("warden", warden))
            }
            points.append(Point({**labels, **names}, None, describe(error)))
    if all(point.scenario is None for point in points):
        raise InputError(points[0].error)
    return points


def _told_apart(given: list[Any]) -> list[Any]:
    """Objects of one class get numbers, in the order given."""
    parts = [from_argument(part) for part in given]
    names = [Part.of(part).kind if part is not None and Part.of(part).instance else None for part in parts]
    return [
        Part.of(part).model_copy(update={"kind": f"{name} #{names[: place + 1].count(name)}"})
        if name and names.count(name) > 1
        else part
        for place, (part, name) in enumerate(zip(parts, names, strict=True))
    ]


def label_of(part: Part, varied: Iterable[str], key: str) -> str:
    """The part's name, and those of its plain options that have no column of their own."""
    shown = {
        name: value
        for name, value in part.options.items()
        if not any(own.startswith(f"{key}.{name}") for own in varied)
    }
    return part.kind if not shown or part.kind == "fixed" else f"{part.kind} {format_value(plain(shown))}"


def legend_of(points: Sequence[Point]) -> dict[str, str]:
    """Words for the labels of parts: their options, or for objects of one class, the attributes that tell them apart."""
    parts = {
        point.labels[name]: part
        for point in points
        if point.scenario
        for name, part in (("policy", point.scenario.policy), ("warden", point.scenario.strategy))
    }
    legend = {}
    for label, part in parts.items():
        settings = {name: value for name, value in part.options.items() if name in label}
        if part.instance is not None and "#" in label:
            own = {name: value for name, value in vars(part.instance).items() if isinstance(value, str | int | float)}
            alike = [other.instance for other in parts.values() if type(other.instance) is type(part.instance)]
            settings = {
                name: value for name, value in own.items() if any(vars(other).get(name) != value for other in alike)
            }
        if settings:
            words = ", ".join(legend_entry(name.lstrip("_"), plain(value)) for name, value in settings.items())
            legend[label] = f"{part.kind.partition(' #')[0]} ({words})"
    return legend if len({*legend.values()}) == len(legend) else {}


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _values(key: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{key}: give a list of values.")
    listed = [plain(value) for value, _ in zip(values, range(limits.SWEEP_POINTS + 1), strict=False)]
    if not listed:
        raise InputError(f"{key}: give at least one value.")
    return listed


def _maker(scenario: ScenarioMaker) -> tuple[Callable[..., Scenario], set[str]]:
    found = load_object(str(scenario)) if names_code(scenario) else scenario
    if not callable(found):
        loaded = load(found)
        return lambda: loaded, set()
    return lambda **values: load(found(**values)), set(inspect.signature(found).parameters)


def how_to_rerun(scenario: Scenario, options: Mapping[str, Any]) -> str:
    """A command that runs this point alone; a line of Python if it has objects that only Python can pass."""
    changes = dict(_differences(scenario, Scenario(), ""))
    options = {name: value for name, value in options.items() if value is not None}
    given = [*changes.values(), *options.values()]
    if not all(map(_can_be_typed, given)):
        pairs = ", ".join(f"{key!r}: {_as_python(value)}" for key, value in changes.items())
        arguments = ", ".join(f"{name}={_as_python(value)}" for name, value in options.items())
        return f"netsim.run(netsim.load('paper').with_changes({{{pairs}}}), {arguments})"
    words = ["netsim", "run", "paper"]
    for key, flag in (("policy", "--policy"), ("wardens.strategy", "--warden")):
        if part := changes.pop(key, None):
            words += [flag, part.kind]
            changes |= {f"{key}.{name}": value for name, value in part.options.items()}
    for key, value in changes.items():
        words += ["--set", f"{key}={format_value(as_data(value))}"]
    for name, value in options.items():
        for each in value if isinstance(value, list) else [value]:
            words += [f"--{name.replace('_', '-')}", str(getattr(each, "kind", each))]
    return shlex.join(words)


def _differences(section: Section, default: Section, prefix: str) -> Iterable[tuple[str, Any]]:
    for (name, value), (_, usual) in zip(section, default, strict=True):
        if isinstance(value, Section):
            yield from _differences(value, usual, f"{prefix}{name}.")
        elif value != usual and prefix + name != "name":
            yield prefix + name, value


def _can_be_typed(value: Any) -> bool:
    value = plain(value)
    if isinstance(value, Section):
        return all(_can_be_typed(item) for _, item in value if item is not None)
    if isinstance(value, Part):
        return (value.instance is None or names_code(value.kind)) and _can_be_typed(value.options)
    if isinstance(value, dict | list | tuple):
        return all(map(_can_be_typed, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | int | float)


def _as_python(value: Any) -> str:
    if _can_be_typed(value) or isinstance(value, range):
        return repr(as_data(value))
    return f"<your {value.kind if isinstance(value, Part) else getattr(value, '__name__', type(value).__name__)}>"
