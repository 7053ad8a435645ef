"""`manifest.json`: what a trace is of, and which of its parts are finished."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from netsim.engine.design import Design
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.scenario.explain import parse_stored
from netsim.trace.columns import TABLES

FILE = "manifest.json"
TableName = Annotated[str, Field(pattern=f"^({'|'.join(TABLES)})$")]


class PartRange(BaseModel):
    """The lowest and highest numbers in one file of each table, and how many slots it holds."""

    replications: tuple[int, int]
    slots: tuple[int, int]
    count: int


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid", ser_json_inf_nan="constants")

    format_version: Literal[1, 2] = 2
    complete: bool = False
    versions: dict[str, str]
    scenario: dict[str, Any]
    policy: str
    warden: str
    seed: int
    design: Design
    nodes: dict[str, str]  # Each name's kind.
    hops: int = 2
    flows: list[tuple[str, str]] = []  # The names at the two ends of each, if there are several.
    moves: bool
    tables: list[TableName]
    parts: list[PartRange] = []
    result: dict[str, Any] | None = None

    @classmethod
    def of(cls, setup: Setup, seed: int, tables: list[str]) -> "Manifest":
        network, scenario = setup.network, setup.network.scenario
        return cls(
            versions={name: version(name) for name in ("covert-netsim", "numpy", "numba", "scipy", "pyarrow")},
            scenario=scenario.to_dict(),
            policy=scenario.policy.kind,
            warden=scenario.strategy.kind,
            seed=seed,
            design=setup.design,
            nodes=dict(zip(network.names, network.kinds, strict=True)),
            hops=network.hops,
            flows=[] if network.flow else network.graph.graph["flows"],
            moves=network.moves,
            tables=tables,
        )

    @property
    def hop_duration_s(self) -> float:
        radio = self.scenario["radio"]
        return float(radio["hop_duration_s"] or radio["samples"] / radio["bandwidth_hz"])

    @property
    def first_pair(self) -> tuple[str, str] | None:
        """As `random_keys` takes it."""
        topology = self.scenario["topology"]
        return self.flows[0] if self.flows and not (topology["file"] or topology["graph"]) else None


def part_path(folder: Path, table: str, number: int) -> Path:
    return folder / table / f"part-{number:05}.parquet"


def read_manifest(folder: Path) -> Manifest:
    path = folder / FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a trace: it holds no {FILE}. Write one with `netsim run --trace DIR`.")
    return parse_stored(path.read_bytes(), path, Manifest)
