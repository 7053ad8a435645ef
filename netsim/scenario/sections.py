"""The tables of a scenario. Each default is that of `paper`; each description goes into the docs."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from netsim.scenario import limits
from netsim.scenario.values import (
    DENSITY,
    PLACEMENT_MEND,
    AnyPart,
    Area,
    Count,
    Db,
    Dbm,
    FilePath,
    Names,
    Number,
    Part,
    Parts,
    Placement,
    PointOrName,
    Section,
    Share,
    count_of,
    lower_case,
    placement_of,
)

_FIGURES = tuple(f"{kind}noise_figure_db" for kind in ("", "relay_", "destination_", "warden_"))
IN_PLACE_OF = {"samples": ("hop_duration_s",), "noise_dbm": ("noise_psd_dbm_hz", *_FIGURES)}  # Keys of [radio].
NODE_KEYS = ("source", "destination", "relays", "jammers", "interferers", "wardens")  # Keys of [topology].


class Radio(Section):
    """The band, the receivers' noise and the power cap."""

    given_hop_duration_s: Number = Field(1e-4, alias="hop_duration_s", gt=0, le=1e6, description="Length of one hop.")
    given_samples: Annotated[Count, Field(ge=1, le=limits.SAMPLES)] | None = Field(
        None, alias="samples", description="Complex samples in a hop, N, in place of hop_duration_s."
    )
    bandwidth_hz: Number = Field(1e6, ge=1, le=1e12, description="A hop has duration x bandwidth samples.")
    noise_psd_dbm_hz: Number = Field(-174.0, ge=-250, le=0, description="Thermal noise density.")
    noise_figure_db: Db = Field(3.0, description="Noise figure of every receiver.")
    relay_noise_figure_db: Db | None = Field(None, description="Replaces noise_figure_db at relays.")
    destination_noise_figure_db: Db | None = Field(None, description="Replaces it at the destination.")
    warden_noise_figure_db: Db | None = Field(None, description="Replaces it at wardens.")
    noise_dbm: Annotated[Number, Field(ge=-250, le=100)] | None = Field(
        None, description="Noise power at every receiver, in place of the density and the figures."
    )
    self_interference_db: Number = Field(
        -100.0, ge=-400, le=0, description="What a node that sends while it receives hears of its own power."
    )
    max_power_dbm: Dbm = Field(20.0, description="Power cap of each sender and each jammer.")
    sinr_threshold_db: Number = Field(-10.0, ge=-200, le=200, description="A hop succeeds from this SINR.")
    given_waveform: Annotated[Literal["constant-envelope", "gaussian"] | None, BeforeValidator(lower_case)] = Field(
        None,
        alias="waveform",
        description='Of signals and jamming: "constant-envelope" or "gaussian". Default: the first, except under kl.',
    )
    rate_model: AnyPart = Field(Part(kind="shannon"), description="shannon, finite-blocklength or fixed-rate.")
    slot_interval_s: Annotated[Number, Field(gt=0, le=1e6)] | None = Field(
        None, description="From the start of one slot to that of the next. Default: the length of its hops."
    )

    @property
    def samples(self) -> int:
        """Complex samples in a hop, N."""
        return self.given_samples or round(self.given_hop_duration_s * self.bandwidth_hz)

    @property
    def waveform(self) -> str:
        """As this table alone has it. `Scenario.waveform` is the one in use, which `kl` makes Gaussian."""
        return self.given_waveform or "constant-envelope"

    @property
    def hop_duration_s(self) -> float:
        return self.given_samples / self.bandwidth_hz if self.given_samples else self.given_hop_duration_s

    @model_validator(mode="after")
    def _check_alternatives(self) -> Self:
        given, defaults = dict(self), self.known_keys()
        for key, replaced in IN_PLACE_OF.items():
            for other in replaced if given[key] is not None else ():
                if given[other] != defaults[other].default:
                    raise ValueError(f"give {key} or {other}, not both")
        if not 1 <= self.samples <= limits.SAMPLES:
            raise ValueError(
                f"hop_duration_s x bandwidth_hz gives {self.samples:,} samples a hop; "
                f"change either so that it gives from 1 to {limits.SAMPLES:,}"
            )
        return self


class Link(Section):
    """Laws for chosen links, in place of those of `[channel]`."""

    between: Names = Field(description='Two names or kinds, such as ["S", "D"] or ["relays", "wardens"].')
    path_loss: AnyPart | None = Field(None, description="As channel.path_loss.")
    gain_db: Number | None = Field(None, ge=-200, le=100, description="Added to the mean gain, such as an antenna's.")
    fading: AnyPart | None = Field(None, description="As channel.fading.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if len(self.between) != 2:
            raise ValueError('write between = ["S", "D"], with two names or kinds')
        if self.path_loss is None and self.gain_db is None and self.fading is None:
            raise ValueError("give these links a path_loss, a gain_db or a fading")
        return self


class Channel(Section):
    """Path loss, fading and impulsive noise."""

    path_loss: AnyPart = Field(Part(kind="log-distance"), description="log-distance or air-to-ground.")
    path_loss_exponent: Number = Field(
        3.0, ge=0, le=10, description="Under log-distance, the mean gain falls as distance^-this."
    )
    reference_loss_db: Number = Field(40.0, ge=0, le=200, description="Under log-distance, the loss at 1 m and nearer.")
    fading: AnyPart = Field(Part(kind="rayleigh"), description="rayleigh, rician, nakagami, none or recorded.")
    correlation: Number = Field(
        0.0, ge=0, le=0.99999, description="Of a link's complex amplitude, from one slot to the next."
    )
    shadowing_db: Number = Field(0.0, ge=0, le=20, description="Spread of log-normal shadowing, which all know.")
    impulse_share: Share = Field(0.0, description="Share of noise samples that are impulsive.")
    impulse_power_db: Db = Field(20.0, description="An impulsive sample's noise power, over an ordinary one's.")
    links: Annotated[tuple[Link, ...], Field(max_length=limits.LINK_LAWS)] = Field(
        (), description="Tables of between, and path_loss, gain_db or fading, for chosen links. The later one stands."
    )


class Topology(Section):
    """Where the nodes stand, in metres. Nodes given as a count are placed afresh in each replication."""

    source: PointOrName = Field((0.0, 0.0), description="[x, y] or [x, y, z] of S.")
    destination: PointOrName = Field((100.0, 0.0), description="Position of D.")
    relays: Annotated[Placement, placement_of(limits.RELAYS)] = Field(
        8, description="Positions of R1, R2, ..., or a count to place in relay_area."
    )
    relay_area: Area = Field(((-20.0, 120.0), (-100.0, 100.0)), description="[[x_min, x_max], [y_min, y_max]].")
    jammers: Annotated[Placement, placement_of(limits.RELAYS)] = Field(
        (), description="Positions of J1, J2, ..., which are relays that never bid; or a count."
    )
    interferers: Annotated[Placement, placement_of(limits.INTERFERERS, by_density=True)] = Field(
        (), description="Positions of I1, I2, ...; a count; or a Poisson field, {density_per_km2 = 100}."
    )
    interferer_area: Area | None = Field(None, description="Where they are placed. Default: relay_area.")
    wardens: Annotated[Placement, placement_of(limits.WARDENS)] = Field(
        ((-30.0, 120.0), (130.0, 120.0), (130.0, -120.0), (-30.0, -120.0)),
        description="Positions of W1, W2, ..., or a count to place in warden_area.",
    )
    warden_area: Area = Field(((-30.0, 130.0), (-120.0, 120.0)), description="As relay_area.")

    file: FilePath | None = Field(
        None, description="Nodes from CSV, GraphML, GML, JSON or GeoJSON. The keys above then hold names."
    )
    graph: Any = Field(None, description="From Python: a networkx graph, in place of a file.")
    unit: Annotated[Literal["m", "km", "cm", "mm", "ft", "degrees"] | None, BeforeValidator(lower_case)] = Field(
        None, description='Of positions in the file, such as "m", "km" or "degrees" (longitude first).'
    )
    ignore: Names = Field((), description="Columns or attributes of the file to pass over, by their labels.")

    @property
    def from_outside(self) -> bool:
        return self.file is not None or self.graph is not None

    @property
    def expected_interferers(self) -> float | None:
        """The mean number in a Poisson field; None if they are not one."""
        if not isinstance(self.interferers, dict):
            return None
        (x_min, x_max), (y_min, y_max), *_ = self.interferer_area or self.relay_area
        return self.interferers[DENSITY] * (x_max - x_min) * (y_max - y_min) / 1e6

    @property
    def room_for_interferers(self) -> Placement:
        """Their placement. A Poisson field gets a count that it passes less than once in a billion replications."""
        expected = self.expected_interferers
        return self.interferers if expected is None else math.ceil(expected + 6 * expected**0.5 + 7)

    def names(self, key: str) -> tuple[str, ...] | None:
        """The nodes that a key names; None if it is at its default, which leaves the choice to the file."""
        value = getattr(self, key)
        return None if value == type(self).model_fields[key].default else (value,) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if self.file is not None and self.graph is not None:
            raise ValueError("give file or graph, not both")
        if self.unit is not None and not self.from_outside:
            raise ValueError("unit is for a file or a graph; other positions are in metres")
        if self.ignore and not self.from_outside:
            raise ValueError("ignore is for the columns of a file or a graph")
        if count_of(self.room_for_interferers) > limits.INTERFERERS:
            raise ValueError(
                f"the field may hold more than the limit of {limits.INTERFERERS:,} interferers; "
                "lower the density, or shrink interferer_area"
            )
        for key in NODE_KEYS:
            given, single = self.names(key), key in ("source", "destination")
            is_names = isinstance(given, tuple) and all(isinstance(name, str) for name in given)
            if given and self.from_outside and not is_names:
                example = '"A"' if single else '["A", "B"]'
                raise ValueError(f"with a file or a graph, {key} holds node names, such as {key} = {example}")
            if given and is_names and not self.from_outside:
                mend = "write a position as [x, y]" if single else PLACEMENT_MEND
                raise ValueError(f"topology.{key} holds names, which need topology.file; or {mend}")
        return self


class Source(Section):
    """When the source sends, and at what power it and the relays do."""

    activity: Share = Field(0.5, description="Chance that the source has a message to send.")
    message_slots: Count = Field(
        1, ge=1, le=limits.MESSAGE_SLOTS, description="Activity is drawn once for so many slots."
    )
    traffic: AnyPart | None = Field(
        None, description="Queued messages, in place of those two: poisson, periodic or process."
    )
    power_dbm: Dbm | None = Field(None, description="A fixed power for every hop, in place of the budget.")
    max_power_dbm: Dbm | None = Field(None, description="Replaces radio.max_power_dbm on every hop.")


class Flow(Section):
    """A source and its destination. All flows send in the same hops."""

    source: PointOrName = Field(description="Its position; or with topology.file, its name.")
    destination: PointOrName = Field(description="The same. Flows may share a named destination.")
    activity: Share | None = Field(None, description="In place of source.activity.")
    traffic: AnyPart | None = Field(None, description="In place of source.traffic.")

    @model_validator(mode="after")
    def _check_one_kind_of_activity(self) -> Self:
        if self.activity is not None and self.traffic is not None:
            raise ValueError("give activity or traffic, not both")
        return self


class Jamming(Section):
    """What helpers may send in the hops in which they neither send nor receive the signal."""

    enabled: bool = Field(True, description="false keeps every jammer silent, whatever the policy asks.")
    power_dbm: Dbm | None = Field(None, description="A fixed power for every relay that jams.")
    max_power_dbm: Dbm | None = Field(None, description="Replaces radio.max_power_dbm for each jammer.")
    total_power_dbm: Dbm | None = Field(None, description="A cap on the total, which scales all down.")
    redraw_range_db: Number = Field(
        0.0,
        ge=0,
        le=40,
        description="In each hop, a jammer draws its power evenly in dB, down to this far below the plan's.",
    )
    redraw: Annotated[Literal["uniform"] | None, BeforeValidator(lower_case)] = Field(
        None, description='"uniform": in each hop, a jammer draws its power evenly in mW, from 0 to the plan\'s.'
    )
    full_duplex: bool = Field(False, description="The destination is a helper too, and may jam while it receives.")
    by_source: bool = Field(False, description="The source is a helper too, and may jam once it has sent.")

    @model_validator(mode="after")
    def _check_one_law(self) -> Self:
        if self.redraw and self.redraw_range_db:
            raise ValueError("give redraw or redraw_range_db, not both")
        return self


class Control(Section):
    """The control channel, on which helpers bid and announce their jamming."""

    rounds: Count = Field(
        1,
        ge=1,
        le=limits.ROUNDS,
        description="Rounds of announcements. From the second, helpers hear each other and answer in turn.",
    )


class Interference(Section):
    """What the interferers send. It is announced, so the budget counts it as cover."""

    power_dbm: Dbm | None = Field(
        None, description="Of each, in every hop. Without it they send only through a process."
    )


class Wardens(Section):
    """How the wardens listen."""

    strategy: AnyPart | None = Field(
        None, description="How they decide. Default: egc, or accumulating for longer messages or windows."
    )
    colluding: Annotated[Count, Field(ge=1)] | None = Field(
        None, description="Most wardens that pool their measurements, m. Default: 2, or 1 with one warden."
    )
    coalitions: tuple[Names, ...] | None = Field(
        None, description='Only these may pool, such as [["W1", "W2"], ["W3", "W4"]]. Default: any m.'
    )
    noise_uncertainty_db: Number = Field(
        0.0, ge=0, le=20, description="In each slot, a warden's noise is off by up to this much."
    )
    position_error_m: Number = Field(
        0.0, ge=0, le=limits.COORDINATE_M, description="How far a warden may be from its given position."
    )


class Covertness(Section):
    """How well hidden the signal must be, from whom, and for how long."""

    epsilon: Number = Field(0.1, ge=1e-9, lt=1, description="P_FA + P_MD must be at least 1 - epsilon.")
    measure: Annotated[Literal["detection-error", "kl"], BeforeValidator(lower_case)] = Field(
        "detection-error", description='"detection-error" against named wardens, or "kl" against any test at all.'
    )
    window_slots: Annotated[Count, Field(ge=1, le=limits.WINDOW_SLOTS)] | None = Field(
        None, description="How many consecutive slots the promise covers. Default: source.message_slots."
    )
    design_against: Parts = Field(
        (),
        description='The strategies that the network backs off for: a name, a list, or "all". Default: the one faced.',
    )


class Csi(Section):
    """How well actors and planners know their faded gains."""

    delay_slots: Count = Field(0, ge=0, le=10**6, description="They see the fading of so many slots ago.")
    error_db: Number = Field(0.0, ge=0, le=30, description="Spread of a normal error on each gain in dB.")


class Insiders(Section):
    """Relays that work against the network, by name."""

    drop: Names = Field((), description="These do not forward what they decoded.")
    lie: Names = Field((), description="These outbid every honest relay.")
    silent: Names = Field((), description="These send nothing when the plan has them jam.")
    chance: Share = Field(1.0, description="That a traitor misbehaves in a slot.")
    until_slot: Annotated[Count, Field(ge=0)] | None = Field(None, description="From this slot on they are honest.")


class Trust(Section):
    """A score that shuts out relays which drop messages or fail to jam."""

    enabled: bool = Field(False, description="Keep the score, and act on it.")
    threshold: Number = Field(
        0.7, gt=0, lt=1, description="Below this a relay is shut out. An offence halves its trust."
    )
    recovery_slots: Number = Field(
        100.0, gt=0, le=1e12, description="An offence loses half its weight in so many slots."
    )
