"""The kinds of value that scenario keys take."""

import math
import os
from collections.abc import Callable, Generator, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, model_validator
from pydantic.fields import FieldInfo

from netsim.scenario import limits

DENSITY = "density_per_km2"
PLACEMENT_MEND = "write a count, such as 8, or positions, such as [[50, 0], [20, 30]]"


def plain(value: Any) -> Any:
    """Turn numpy values, tuples and mappings into what TOML would have given."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("write a number")
    return value


def lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Number = Annotated[float, BeforeValidator(_not_a_switch)]
Count = Annotated[int, BeforeValidator(_not_a_switch)]
Dbm = Annotated[Number, Field(ge=-200, le=100)]
Db = Annotated[Number, Field(ge=0, le=100)]
Share = Annotated[Number, Field(ge=0, le=1)]


class Section(BaseModel):
    """A table of a scenario. Keys may be typed in any letter case."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def known_keys(cls) -> dict[str, FieldInfo]:
        """By the names that users type. A key whose value can follow from another's is stored under another name."""
        return {field.alias or name: field for name, field in cls.model_fields.items()}

    def __iter__(self) -> Generator[tuple[str, Any]]:
        """Each key, with its value as it was given."""
        yield from zip(self.known_keys(), (getattr(self, name) for name in type(self).model_fields), strict=True)

    @model_validator(mode="before")
    @classmethod
    def _fold_case(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        folded = {lower_case(key): plain(value) for key, value in data.items()}
        if len(folded) < len(data):
            raise ValueError("a key is given twice, in different letter case; keep one")
        return folded


def _is_coordinate(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= limits.COORDINATE_M and math.isfinite(value)


def to_point(value: Any) -> tuple[float, ...]:
    value = plain(value)
    if not (isinstance(value, list) and len(value) in (2, 3) and all(map(_is_coordinate, value))):
        raise ValueError(f"write a position as [x, y] or [x, y, z], in metres within {limits.COORDINATE_M:g}")
    return tuple(map(float, value))


def _is_name(value: Any) -> bool:
    return type(value) in (str, int)


def _to_names(value: Any) -> tuple[str, ...]:
    names = value if isinstance(value, list | tuple) else [value]
    if not all(map(_is_name, names)):
        raise ValueError('write node names, such as ["R1", "R2"]')
    return tuple(map(str, names))


def _to_area(value: Any) -> tuple[tuple[float, ...], ...]:
    value = plain(value)
    if isinstance(value, list) and len(value) in (2, 3):
        spans = [span for span in value if isinstance(span, list) and len(span) == 2]
        if spans == value and all(all(map(_is_coordinate, span)) and span[0] <= span[1] for span in spans):
            return tuple(tuple(map(float, span)) for span in spans)
    raise ValueError("write an area as [[x_min, x_max], [y_min, y_max]], in metres")


Position = tuple[float, ...]
Placement = int | tuple[Position, ...] | tuple[str, ...] | Callable[..., Any] | dict[str, float]
Point = Annotated[Position, PlainValidator(to_point)]
Names = Annotated[tuple[str, ...], PlainValidator(_to_names)]
PointOrName = Annotated[
    Position | str, PlainValidator(lambda value: str(value) if _is_name(value) else to_point(value))
]
FilePath = Annotated[str, BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value)]
Area = Annotated[tuple[tuple[float, ...], ...], PlainValidator(_to_area)]


def count_of(placement: Placement) -> int:
    if callable(placement):
        import numpy as np

        return len(placement(np.random.default_rng(0)))
    return placement if isinstance(placement, int) else len(placement)


def placement_of(most: int, by_density: bool = False) -> PlainValidator:
    """Nodes given as a count, positions, names, or a function from a numpy generator to positions."""

    def validate(value: Any) -> Placement:
        if by_density and isinstance(value, dict):
            density = {lower_case(key): item for key, item in value.items()}.get(DENSITY)
            if len(value) != 1 or not isinstance(density, int | float) or not 0 <= density < 1e15:
                raise ValueError(f"write a density as {{{DENSITY} = 100}}")
            return {DENSITY: float(density)}
        if type(value) is list and value and all(map(_is_name, value)):
            return tuple(map(str, value))
        nested = type(value) is list and all(isinstance(point, list) for point in value)
        if not (type(value) is int or nested or callable(value)):
            raise ValueError(f"{PLACEMENT_MEND}; or with topology.file, a list of names")
        if not 0 <= count_of(value) <= most:
            raise ValueError(f"give from 0 to {most} of them")
        placement: Placement = tuple(map(to_point, value)) if isinstance(value, list) else value
        return placement

    return PlainValidator(validate)


class Part(BaseModel):
    """A swappable part: a name, a table of `kind` and its options, or a Python object."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: str = Field(min_length=1)
    options: dict[str, Any] = {}
    instance: Any = None

    @classmethod
    def of(cls, value: Any) -> Self:
        if isinstance(value, cls):
            return value
        if isinstance(value, str) or hasattr(value, "__fspath__"):
            return cls(kind=str(value).strip())
        if isinstance(value, Mapping):
            options = {lower_case(key): option for key, option in value.items()}
            kind = options.pop("kind", None)
            if not isinstance(kind, str):
                raise ValueError('name the part with kind = "..."')
            return cls(kind=kind.strip(), options=options)
        if type(value).__module__ in ("builtins", "datetime") and not callable(value):
            raise ValueError('write a name, or a table with kind = "..." and its options')
        return cls(kind=getattr(value, "__name__", type(value).__name__), instance=value)

    def to_table(self) -> dict[str, Any]:
        return {"kind": self.kind, **plain(self.options)}


AnyPart = Annotated[Part, PlainValidator(Part.of)]
Parts = Annotated[
    tuple[Part, ...], PlainValidator(lambda value: tuple(map(Part.of, value if isinstance(value, list) else [value])))
]
