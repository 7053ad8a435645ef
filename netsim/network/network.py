"""A scenario compiled once: all that everyone knows before a run."""

import copy
import math
from collections.abc import Mapping, Sequence

import networkx as nx
import numpy as np

from netsim.arrays import Array, checked
from netsim.caching import cached_property
from netsim.channel.channel import Channel
from netsim.channel.fading import nearest_transformable
from netsim.channel.laws import LinkLaws
from netsim.channel.motion import Motion
from netsim.channel.rates import RateModel
from netsim.detection.budget import choose_budget
from netsim.detection.energy_sum import EnergyModel
from netsim.detection.groups import larger_groups, list_groups
from netsim.detection.relative_entropy import RelativeEntropy
from netsim.errors import InputError, PartError
from netsim.numerics.units import from_db
from netsim.scenario import Scenario


class Network(Channel):
    """Names and counts of nodes, linear constants, the groups of wardens, and the budget against them."""

    def __init__(
        self,
        scenario: Scenario,
        graph: nx.Graph,
        laws: Sequence[LinkLaws],
        motions: Mapping[str, Motion],
        rate_model: RateModel,
        hops: int,
        holds_election: bool,
    ) -> None:
        super().__init__(scenario, graph, laws, motions)
        radio = scenario.radio
        self.rate_model, self.hops, self.holds_election = rate_model, hops, holds_election
        self.elects_one_relay = holds_election and hops == 2 and len(self.sources) == 1
        self.slot_interval_s = radio.slot_interval_s or hops * radio.hop_duration_s
        if self.slot_interval_s < hops * radio.hop_duration_s * (1 - 1e-9):
            raise InputError(
                f"radio.slot_interval_s is shorter than a slot's {hops} hops of {radio.hop_duration_s:g} s. Raise it."
            )
        self.sender_cap_mw = float(from_db(scenario.sender_cap_dbm))
        self.jammer_cap_mw = float(from_db(scenario.jammer_cap_dbm))
        self.sinr_threshold = max(float(from_db(radio.sinr_threshold_db)), rate_model.least_sinr(radio.samples))

        self.colluding = scenario.colluding_among(self.wardens)
        self.groups = list_groups(self.wardens, self.colluding, self._coalitions())
        nearest = [nearest_transformable(law) for law in self.fading.laws]  # This checks a user's law, too.
        start = min(
            (nearest[self.fading.laws.index(law)] for law in self.wardens_fading),
            key=lambda law: law.cumulants[0] or np.inf,
        )
        self.energy_model = EnergyModel(self.radiometer, start, self.redraw)
        self._knows_fading_law = self.wardens_fading == [start]
        most_jammers = self.helpers - holds_election + self.redraw.steady_rows + len(self.sources) - 1
        self.bounds_relative_entropy = scenario.covertness.measure == "kl"
        if self.bounds_relative_entropy:  # This budget then only guides the wardens, and need not be as tight.
            most_jammers = 0
        self.budget = choose_budget(self.energy_model, self.groups, scenario.covertness.epsilon, most_jammers)
        plain_noise = not (scenario.channel.impulse_share or scenario.wardens.noise_uncertainty_db)
        # Otherwise the budget against egc is only a start, which a probe corrects.
        self.has_exact_budget = (self._knows_fading_law and plain_noise) or self.bounds_relative_entropy
        self.shares_symbols = self.radiometer.gaussian and self.colluding > 1

    @cached_property
    def flows(self) -> tuple["Network", ...]:
        """For each flow, this network with that flow's `source` and `destination`."""
        if len(self.sources) == 1:
            return (self,)
        flows = tuple(copy.copy(self) for _ in self.sources)
        for number, flow in enumerate(flows, start=1):
            vars(flow).update(flow=number, flows=flows)
        return flows

    @cached_property
    def activities(self) -> Array:
        """(flows, 1) the chance that each source has a message; a half where a queue decides."""
        return np.array([[0.5 if flow.activity is None else flow.activity] for flow in self.scenario.every_flow])

    @cached_property
    def relative_entropy(self) -> RelativeEntropy:
        least_noise = float(from_db(-self.scenario.wardens.noise_uncertainty_db))
        model, epsilon = self.energy_model, self.scenario.covertness.epsilon
        second, fourth = zip(*(law.even_moments() for law in self.wardens_fading), strict=True)
        return RelativeEntropy(
            model, self.groups, epsilon, (max(second), max(fourth)), self._knows_fading_law, least_noise
        )

    @cached_property
    def extra_noise_variance(self) -> float:
        """What impulses and an unsure noise level add to the variance of a warden's energy. The budget leaves it out."""
        doubt = self.scenario.wardens.noise_uncertainty_db * math.log(10) / 10
        variance = math.sinh(2 * doubt) / (2 * doubt) - (math.sinh(doubt) / doubt) ** 2 if doubt else 0.0
        if impulses := self.radiometer.impulses:
            mean, square = (1 + impulses.share * (impulses.power**order - 1) for order in (1, 2))
            variance += (2 * square - mean**2 - 1) / impulses.samples
        return max(variance, 0.0)

    def rate(self, weakest_sinr: Array) -> Array:
        """bit/s/Hz at the weakest hop's SINR; 0 in outage."""
        model = self.rate_model
        sinr = weakest_sinr.ravel()
        rate = checked(model.rate(sinr, self.radiometer.samples), sinr.shape, model, "rate").reshape(weakest_sinr.shape)
        if rate.min() < 0:
            raise PartError(f"{type(model).__name__}.rate returned {rate.min():.3g}; expected 0 or more.")
        return np.asarray(rate * (weakest_sinr >= self.sinr_threshold))

    @cached_property
    def larger_groups(self) -> Array:
        return larger_groups(self.groups, self.wardens)

    def _coalitions(self) -> list[list[int]] | None:
        listed = self.scenario.wardens.coalitions
        if listed is None:
            return None
        return [
            [self.number_of(name, "wardens.coalitions", "warden") - self.first_warden for name in names]
            for names in listed
        ]
