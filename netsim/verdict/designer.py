"""Makes the design that a run is handed: its back-offs, the probe's findings, and the wardens' thresholds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from netsim.caching import cached_property
from netsim.engine.design import Design, Finding, Probed
from netsim.engine.setup import Setup, compile_network
from netsim.network.backoff import Backoff
from netsim.numerics.units import to_db
from netsim.progress import progress_bar
from netsim.registry.entry_points import is_ours
from netsim.registry.parts import build_strategy
from netsim.scenario import Part
from netsim.verdict.assessment import Assessment
from netsim.verdict.best_group import BestGroup
from netsim.verdict.opponent import Opponent
from netsim.verdict.probe import Backoffs, Probe
from netsim.verdict.threats import threats_of
from netsim.verdict.thresholds import fit_thresholds
from netsim.wardens.egc import EqualGain
from netsim.wardens.strata import AT_ZERO

_MOST_RAISE_DB = 40.0
_USUAL_STEPS = 5  # Fits and assessments for one back-off.
_MOST_PASSES = 4


def designed(setup: Setup, horizon: int, seed: int, progress: bool = True, may_fold: bool = False) -> Setup:
    """The setup with the design that its scenario asks for.

    Args:
        horizon: the number of slots in a replication.
        may_fold: whether the run computes slots side by side if no part remembers. Their word is then checked.
    """
    scenario = setup.network.scenario
    with probing(setup, horizon, seed, progress) as designer:
        if may_fold:
            designer.refuse_hidden_state()
        return setup.with_design(designer.design(scenario.strategy, threats_of(scenario)))


@contextmanager
def probing(setup: Setup, horizon: int, seed: int, progress: bool = True) -> Iterator["Designer"]:
    """A designer whose work shows on a progress bar."""
    network, scenario = setup.network, setup.network.scenario
    against = threats_of(scenario)
    is_probed = not network.has_exact_budget or any(part.kind != "egc" for part in (scenario.strategy, *against))
    steps = _USUAL_STEPS * (1 if network.has_exact_budget else 2) + 2 * len(against)
    with progress_bar("probing", steps, progress and is_probed) as advance:
        yield Designer(setup, horizon, seed, lambda: advance(1))


def probed_for_longer(setup: Setup, slots: int, seed: int) -> Setup:
    """For a run that has outlasted its design: the same back-offs, assessed on at least twice as many slots.

    A back-off lies at the very edge of the rule, so a second look alone may well be too near to tell. While no node
    moves, the first finding therefore stands unless the second refutes it.
    """
    design, scenario = setup.design, setup.network.scenario
    horizon = max(slots, 2 * design.probed_slots)
    with probing(setup, horizon, seed) as designer:
        again = designer.findings([scenario.strategy, *threats_of(scenario)], design.backoffs)
    findings = tuple(
        old if old.passes is False or (new.passes is None and not setup.network.moves) else new
        for old, new in zip(design.findings, again, strict=True)
    )
    changes = {"findings": findings, "probe": _worst_by_hop(findings), "probed_slots": horizon}
    return replace(setup, design=design.model_copy(update=changes))


class Learnt(NamedTuple):
    """What a copy of a designer has worked out, perhaps in another process."""

    assessments: dict[tuple[Opponent, Backoffs], Assessment]
    backoffs: dict[Opponent, Backoff]


class Designer:
    """For one policy on one network. Designs for several strategies share their work."""

    def __init__(self, setup: Setup, horizon: int, seed: int, advance: Callable[[], None] = lambda: None) -> None:
        self._setup, self._network, self._horizon = setup, setup.network, horizon
        self._seed, self._advance = seed, advance
        self._probe = Probe(setup, horizon, seed, advance)
        self._opponents: list[tuple[Part, Opponent]] = []
        self._likelihood_ratios: dict[int, Opponent] = {}
        self._backoffs: dict[Opponent, Backoff] = {}

    def refuse_hidden_state(self) -> None:
        self._probe.refuse_hidden_state()

    def collect_plans(self) -> None:
        self._probe.pool()

    @property
    def learnt(self) -> Learnt:
        return Learnt(self._probe.assessments, self._backoffs)

    def absorb(self, learnt: Learnt) -> None:
        self._probe.assessments.update(learnt.assessments)
        self._backoffs.update(learnt.backoffs)

    def design(self, faced: Part, against: Sequence[Part]) -> Design:
        names = "+".join(dict.fromkeys(part.kind for part in against))
        if not self._network.wardens:
            return Design(designed_against=names)
        opponent, threats = self.opponent(faced), [self.opponent(part) for part in against]
        backoffs = tuple(self.backoffs_against(against).values())
        probed = self._probed([faced, *against])
        findings = self.findings([faced, *against], backoffs)
        design = Design(
            designed_against=names,
            scope=tuple(dict.fromkeys([faced.kind, *(each.name for each in threats if self.judged_as(each))])),
            window_slots=min(each.window_slots for each in (opponent, *filter(self.judged_as, threats))),
            backoffs=backoffs,
            backoff_db=self._mean_backoff_db(backoffs),
            findings=findings,
            probe=_worst_by_hop(findings),
            probed_slots=self._horizon if findings else 0,
        )
        if backoffs != self.channel_backoffs:
            first = self._probe.assess(
                next(each for each in probed if each is not self._channel), self.channel_backoffs
            )
            design = design.model_copy(update={"probe_before": first.finding.hops})
        return design.model_copy(update=self._deciding(opponent, backoffs))

    def findings(self, parts: Sequence[Part], backoffs: Backoffs) -> tuple[Finding, ...]:
        names: dict[Opponent, str] = {}
        for opponent in map(self.opponent, parts):
            if probed := self.judged_as(opponent):
                names.setdefault(probed, probed.name if probed is self._channel else opponent.name)
        return tuple(
            self._probe.assess(each, backoffs).finding.model_copy(update={"strategy": name})
            for each, name in names.items()
        )

    def unprobed(self, part: Part) -> Setup:
        """A setup in which the strategy scores, though nothing is backed off and its alarms mean nothing."""
        if not self._network.wardens:
            return self._setup
        trained = self._probe.trained(Opponent.of(part.kind, build_strategy(part), self._network), ())
        design = Design(thresholds=(AT_ZERO,) * self._network.hops)
        return replace(self._setup, strategy=trained.strategy, design=design)

    def beyond_the_budget(self, parts: Sequence[Part]) -> list[Opponent]:
        """Those of the strategies that must be probed, trained with no back-off."""
        return [self._probe.trained(opponent, ()) for opponent in self._probed(parts)]

    def _probed(self, parts: Sequence[Part]) -> list[Opponent]:
        """What the probe must assess for these strategies, each once."""
        return [each for each in dict.fromkeys(self.judged_as(self.opponent(part)) for part in parts) if each]

    def opponent(self, part: Part) -> Opponent:
        for known, opponent in self._opponents:
            if known == part:
                return opponent
        fresh = Opponent.of(part.kind, build_strategy(part, "design_against"), self._network)
        tried = fresh if is_ours(fresh.strategy) else self._probe.trained(fresh, ())
        settled = tried.settled(self._setup, self._horizon, self._probe.seed_for("memory"))
        self._opponents.append((part, replace(fresh, window_slots=settled.window_slots, run_slots=settled.run_slots)))
        return self._opponents[-1][1]

    def judged_as(self, opponent: Opponent) -> Opponent | None:
        """What the probe must assess for it: nothing, where a calculation covers it."""
        if self._network.bounds_relative_entropy:
            return None
        if opponent.strategy.is_likelihood_ratio and is_ours(opponent.strategy):  # Over one window, these are one test.
            return self._likelihood_ratios.setdefault(opponent.window_slots, opponent)
        return self._channel if opponent.strategy.covered_by_budget else opponent

    @cached_property
    def channel_backoffs(self) -> Backoffs:
        """Where the budget against egc is only a start, the correction to it, up or down.

        Like that budget, it is for an honest network that sends at it. Position error has its own allowance.
        """
        if self._channel is None:
            return ()
        scenario, probe, opponent = self._network.scenario, self._probe, self._channel
        honest = scenario.with_changes({"source.power_dbm": None, "insiders.silent": [], "wardens.position_error_m": 0})
        if honest != scenario:
            probe = Probe(
                replace(self._setup, network=compile_network(honest)), self._horizon, self._seed, self._advance
            )
            opponent = replace(opponent, network=probe.setup.network)
        return (probe.backoff(opponent, (), -_MOST_RAISE_DB, may_match=False),)

    @cached_property
    def _channel(self) -> Opponent | None:
        if self._network.has_exact_budget:
            return None
        return BestGroup.of("egc", EqualGain(), self._network)

    def fitted_backoffs(self, parts: Sequence[Part]) -> Backoffs:
        """Quick estimates of what each plan needs against these strategies. Nothing has checked them."""
        probed = [each for each in self._probed(parts) if each is not self._channel]
        return (
            *self.channel_backoffs,
            *(self._probe.fitted(each, self.channel_backoffs, *self._freedom) for each in probed),
        )

    @property
    def _freedom(self) -> tuple[float, bool]:
        """The least back-off, and whether the hops may be matched."""
        return 0.0 if self._network.has_exact_budget else -_MOST_RAISE_DB, self._network.hops > 1

    def backoffs_against(self, parts: Sequence[Part]) -> dict[Opponent, Backoff]:
        """Each plan takes the lowest power that any of them allows. A fixed power is never backed off."""
        found: dict[Opponent, Backoff] = dict(zip(filter(None, [self._channel]), self.channel_backoffs, strict=True))
        if self._network.scenario.source.power_dbm is not None:
            return found
        # The likely strongest goes first, since the others then seldom need a back-off of their own.
        probed = sorted(self._probed(parts), key=lambda each: not each.strategy.knows_fading)
        for _ in range(_MOST_PASSES):
            before = dict(found)
            for opponent in probed:
                if self._probe.assess(opponent, tuple(found.values())).finding.passes:
                    continue
                if opponent in found:  # Another's back-off has since changed which plans carry the bits.
                    own = found.pop(opponent)
                    found[opponent] = self._probe.shifted(
                        opponent, tuple(found.values()), own, own.shift_db, own.shift_db + 0.1
                    )
                else:
                    found[opponent] = self._own_backoff(opponent)
            if found == before:
                break
        return found

    def _own_backoff(self, opponent: Opponent) -> Backoff:
        if opponent not in self._backoffs:
            self._backoffs[opponent] = self._probe.backoff(opponent, self.channel_backoffs, *self._freedom)
        return self._backoffs[opponent]

    def _mean_backoff_db(self, backoffs: Backoffs) -> float:
        if not backoffs:
            return 0.0
        plans = self._probe.pool(backoffs).plans
        below_db = to_db(plans.facts.calculated_mw / plans.budget_mw(backoffs))[plans.used]
        return round(float(below_db.mean()), 1) + 0.0 if below_db.size else 0.0

    def _deciding(self, opponent: Opponent, backoffs: Backoffs) -> dict[str, Any]:
        strategy = opponent.strategy
        if strategy.covered_by_budget and self._channel is None and type(strategy).threshold is EqualGain.threshold:
            return {}
        pool, trained = self._probe.pool(backoffs), self._probe.trained(opponent, backoffs)
        sample = self._probe.typical(pool, pool.plans.sent_mw(backoffs))
        thresholds, reversed_hops = fit_thresholds(trained, sample, self._probe.seed_for("thresholds"))
        fitted = {name: (array.shape, tuple(array.ravel().tolist())) for name, array in trained.learnt.items()}
        return {"thresholds": thresholds, "reversed_hops": reversed_hops, "fitted": fitted}


def _worst_by_hop(findings: Sequence[Finding]) -> tuple[Probed, ...] | None:
    by_hop = zip(*(finding.hops for finding in findings), strict=True)
    return tuple(min(hop, key=lambda each: each.ci95[0]) for hop in by_hop) or None
