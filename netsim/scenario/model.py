"""The scenario: its tables, the checks across them, and how it is changed."""

import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from netsim.errors import InputError
from netsim.scenario import limits
from netsim.scenario.explain import explain
from netsim.scenario.sections import (
    IN_PLACE_OF,
    NODE_KEYS,
    Channel,
    Control,
    Covertness,
    Csi,
    Flow,
    Insiders,
    Interference,
    Jamming,
    Link,
    Radio,
    Source,
    Topology,
    Trust,
    Wardens,
)
from netsim.scenario.values import AnyPart, Part, Section, count_of, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ENDS = ("source", "destination")
_FIRST_ENTRY = {"links": 0, "flows": 1}  # Flows count from 1 wherever they are named.


class Scenario(Section):
    """A network, its wardens and its policy. `Scenario()` has the values of `paper`."""

    format_version: Literal[1] = Field(1, description="Version of the scenario format.")
    name: str = Field("scenario", max_length=200, description="Shown with the results.")
    radio: Radio = Radio()
    channel: Channel = Channel()
    topology: Topology = Topology()
    flows: Annotated[tuple[Flow, ...], Field(max_length=limits.FLOWS)] = Field(
        (), description="Tables of source, destination, and activity or traffic. Default: the one pair in [topology]."
    )
    source: Source = Source()
    jamming: Jamming = Jamming()
    control: Control = Control()
    interference: Interference = Interference()
    wardens: Wardens = Wardens()
    covertness: Covertness = Covertness()
    csi: Csi = Csi()
    insiders: Insiders = Insiders()
    trust: Trust = Trust()
    motion: dict[str, AnyPart] = Field(
        {}, description="How nodes move: a part for each node's name, or for relays, jammers or wardens."
    )
    policy: AnyPart = Field(Part(kind="rlrs"), description="Who forwards and who jams: kind, and its options.")
    routing: AnyPart | None = Field(
        None,
        description="How a slot's senders are chosen: kind, and its options. Default: relay, or direct with no relay.",
    )
    processes: dict[str, AnyPart] = Field({}, description="What nodes do besides: a process for a node's name or kind.")

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Validate nested tables; raises `InputError` with the key and the mend."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(explain(error, cls)) from None

    def with_changes(self, changes: Mapping[str, Any]) -> Self:
        """A copy with dotted keys changed, such as `{"topology.relays": 12}`, validated afresh."""
        data = _given(self)
        for key, value in changes.items():
            if key.lower().startswith("wardens.strategy.") and isinstance(data["wardens"], dict):
                data["wardens"]["strategy"] = data["wardens"].get("strategy") or self.strategy
            if (own := re.fullmatch(r"(flows\.(\d+)\.traffic)\..+", key.lower())) and self._inherits_traffic(
                data, int(own[2])
            ):
                _assign(data, own[1].split("."), data["source"]["traffic"], key)
            _assign(data, [word.strip() for word in key.split(".")], value, key)
        _drop_replaced(data["radio"], {key.lower().removeprefix("radio.") for key in changes})
        if data["flows"] and isinstance(data["topology"], dict):  # They take the pair's place.
            if moved := {f"topology.{end}" for end in _ENDS} & {key.lower() for key in changes}:
                raise InputError(
                    f"[[flows]] say where each source and destination is; remove {min(moved)}, and set flows.1.source."
                )
            data["topology"] = {key: value for key, value in data["topology"].items() if key not in _ENDS}
        return self.from_dict(data)

    @staticmethod
    def _inherits_traffic(data: Mapping[str, Any], flow: int) -> bool:
        flows = data["flows"] if isinstance(data["flows"], list | tuple) and isinstance(data["source"], dict) else ()
        return (
            0 < flow <= len(flows) and not dict(flows[flow - 1]).get("traffic") and bool(data["source"].get("traffic"))
        )

    def to_dict(self) -> dict[str, Any]:
        """Every value as plain data, with those that default to another key's filled in."""
        data: dict[str, Any] = as_data(self)
        for kind in ("relay", "destination", "warden"):
            data["radio"][f"{kind}_noise_figure_db"] = self.noise_figure_db(kind)
        for key, replaced in IN_PLACE_OF.items():
            data["radio"] |= dict.fromkeys(replaced if data["radio"][key] is not None else ())
        data["radio"]["waveform"] = self.waveform
        data["source"]["max_power_dbm"] = self.sender_cap_dbm
        data["jamming"]["max_power_dbm"] = self.jammer_cap_dbm
        data["wardens"]["colluding"] = self.colluding or None
        data["wardens"]["strategy"] = as_data(self.strategy)
        for key in NODE_KEYS if self.topology.from_outside else ():
            if self.topology.names(key) is None:
                data["topology"][key] = None  # The file decides.
        data["topology"] |= dict.fromkeys(_ENDS if self.flows else ())
        return data

    def plot(self, ax: "Axes | None" = None, seed: int = 0) -> "Axes":
        """Draw where the nodes of replication 0 stand, on these axes or new ones."""
        from netsim.engine.setup import compile_network
        from netsim.results.layout_plot import plot_layout

        return plot_layout(compile_network(self), ax, seed)

    def _repr_html_(self) -> str:
        from netsim.scenario.table import scenario_html

        return scenario_html(self)

    @property
    def every_flow(self) -> tuple[Flow, ...]:
        """`flows`, or the pair in `[topology]`; each with either its activity or its traffic filled in."""
        pair = Flow.model_construct(source=self.topology.source, destination=self.topology.destination)
        usual = {"traffic": self.source.traffic} if self.source.traffic else {"activity": self.source.activity}
        return tuple(
            flow.model_copy(update=usual) if flow.activity is None and flow.traffic is None else flow
            for flow in self.flows or (pair,)
        )

    @property
    def queues(self) -> bool:
        """Whether any flow has queued traffic."""
        return any(flow.traffic for flow in self.every_flow)

    def noise_figure_db(self, kind: str) -> float:
        """The noise figure of a "relay", the "destination" or a "warden"."""
        return _first(getattr(self.radio, f"{kind}_noise_figure_db"), self.radio.noise_figure_db)

    def noise_mw(self, kind: str) -> float:
        """The noise power over the band, for the same three kinds."""
        radio = self.radio
        if radio.noise_dbm is not None:
            return 10 ** (radio.noise_dbm / 10)
        return (
            math.exp((radio.noise_psd_dbm_hz + self.noise_figure_db(kind)) * (math.log(10) / 10)) * radio.bandwidth_hz
        )

    @property
    def sender_cap_dbm(self) -> float:
        return _first(self.source.max_power_dbm, self.radio.max_power_dbm)

    @property
    def jammer_cap_dbm(self) -> float:
        return _first(self.jamming.max_power_dbm, self.radio.max_power_dbm)

    @property
    def strategy(self) -> Part:
        """The wardens' strategy."""
        return self.wardens.strategy or Part(kind="accumulating" if self.window_slots > 1 else "egc")

    @property
    def window_slots(self) -> int:
        """How many consecutive slots the promise covers."""
        return self.covertness.window_slots or self.source.message_slots

    @property
    def waveform(self) -> str:
        return self.radio.given_waveform or ("gaussian" if self.covertness.measure == "kl" else "constant-envelope")

    @property
    def colluding(self) -> int | None:
        """The most wardens in a group, m; None if that depends on the roles in a file."""
        if self.topology.from_outside and self.topology.names("wardens") is None:
            return self.wardens.colluding
        return self.colluding_among(count_of(self.topology.wardens))

    def colluding_among(self, wardens: int) -> int:
        largest = max((len(set(names)) for names in self.wardens.coalitions or ()), default=2)
        colluding = self.wardens.colluding or min(max(largest, 1), wardens)
        if colluding > wardens:
            raise InputError(
                f"wardens.colluding = {colluding}: there are only {wardens} wardens; lower it, or add to topology.wardens"
            )
        return colluding

    @model_validator(mode="after")
    def _check_across_tables(self) -> Self:
        _ = self.colluding
        self._check_flows()
        if (self.source.traffic and self.source.activity != Source().activity) or (
            self.queues and self.source.message_slots != 1
        ):
            raise ValueError(
                "source.traffic decides when the source is active; remove source.activity and source.message_slots"
            )
        if self.covertness.measure == "kl" and self.waveform != "gaussian":
            raise ValueError(
                'covertness.measure = "kl" needs Gaussian signals, since a warden could subtract a constant envelope; '
                'remove radio.waveform, or set it to "gaussian"'
            )
        if (
            self.interference.power_dbm is not None
            and self.topology.interferers in ((), 0)
            and not self.topology.from_outside
        ):
            raise ValueError(
                "interference.power_dbm is set, but there is no interferer; place some with topology.interferers"
            )
        for table, power_dbm, cap_dbm in (
            ("source", self.source.power_dbm, self.sender_cap_dbm),
            ("jamming", self.jamming.power_dbm, self.jammer_cap_dbm),
        ):
            if power_dbm is not None and power_dbm > cap_dbm:
                raise ValueError(
                    f"{table}.power_dbm = {power_dbm:g}: above the cap of {cap_dbm:g} dBm; "
                    f"lower it, or raise {table}.max_power_dbm"
                )
        return self

    def _check_flows(self) -> None:
        for end in _ENDS if self.flows else ():
            if self.topology.names(end) is not None:
                raise ValueError(f"[[flows]] say where each source and destination is; remove topology.{end}")
            for number, flow in enumerate(self.flows, start=1):
                if isinstance(getattr(flow, end), str) != self.topology.from_outside:
                    mend = (
                        "name a node of the file or graph"
                        if self.topology.from_outside
                        else "write a position as [x, y]; a name needs topology.file"
                    )
                    raise ValueError(f"flows.{number}.{end}: {mend}")


def _first(special: float | None, general: float) -> float:
    return general if special is None else special


def as_data(value: Any) -> Any:
    if isinstance(value, Section):  # An entry of a list has no place for a key that is not set.
        return {name: as_data(item) for name, item in value if item is not None or not isinstance(value, Link | Flow)}
    if isinstance(value, Part):
        return value.to_table() if value.options else value.kind
    if isinstance(value, tuple) and any(isinstance(item, Part | Link | Flow) for item in value):
        return [as_data(item) for item in value]
    if isinstance(value, dict):
        return {name: as_data(item) for name, item in value.items()}
    if callable(value) or hasattr(value, "adj"):  # A layout function or a graph has no form as data.
        return f"<{getattr(value, '__name__', 'graph')}>"
    return plain(value)


def _given(section: Section) -> dict[str, Any]:
    return {name: _given(value) if isinstance(value, Section) else value for name, value in section}


def _drop_replaced(radio: Any, changed: set[str]) -> None:
    """A change to a key that stands in place of others takes their place; a hop's duration takes that of its samples."""
    if not isinstance(radio, dict):
        return
    for key, replaced in IN_PLACE_OF.items():
        if key in changed and radio.get(key) is not None:
            for other in set(replaced) - changed:
                radio.pop(other, None)
    if "hop_duration_s" in changed and "samples" not in changed:
        radio.pop("samples", None)


def _assign(table: dict[str, Any], path: list[str], value: Any, key: str) -> None:
    name = next((known for known in table if str(known).lower() == path[0].lower()), path[0])
    old, rest = table.get(name), path[1:]
    if rest and name in _FIRST_ENTRY and isinstance(old, tuple | list):  # Such as flows.2.activity
        entries = {str(number): dict(entry) for number, entry in enumerate(old, start=_FIRST_ENTRY[name])}
        if rest[0] not in entries:
            span = f"from {name}.{_FIRST_ENTRY[name]} to {name}.{len(old) - 1 + _FIRST_ENTRY[name]}"
            raise InputError(
                f"{key}: name an entry by its number, {span}."
                if old
                else f"{key}: there are no {name}. Set them as a list."
            )
        _assign(entries, rest, value, key)
        table[name] = list(entries.values())
        return
    if (
        rest
        and isinstance(old, str)
        and key.lower().startswith(("routing.", "motion.", "processes.", "channel.", "source.traffic.", "flows."))
    ):
        old = {"kind": old}  # A part that an earlier change has only named.
    if isinstance(old, Part) and (rest or value is not None):
        table[name] = _changed_part(old, rest, value, key)
    elif not rest:
        table[name] = _given(value) if isinstance(value, Section) else value
    elif old is None or isinstance(old, Mapping) or (isinstance(old, tuple) and not old):
        table[name] = dict(old or {})
        _assign(table[name], rest, value, key)
    else:
        raise InputError(f"{key}: {name} is a value, not a table. Set {name} as a whole.")


def _changed_part(old: Part, path: list[str], value: Any, key: str) -> Part:
    if path and path[0].lower() != "kind":
        options = plain(old.options)
        _assign(options, [path[0].lower(), *path[1:]], value, key)
        return old.model_copy(update={"options": options})
    try:
        new = Part.of(value)
    except ValueError as error:
        raise InputError(f"{key}: {'give it a name' if value == '' else error}.") from None
    # Naming the kind that is already there keeps its options; another kind starts afresh.
    return old if isinstance(value, str) and new.kind.lower() == old.kind.lower() else new
