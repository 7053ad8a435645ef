"""netsim: a simulator of covert relay networks.

Names are imported when first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_HOMES = {
    "Actor": "policies.base",
    "BidView": "policies.views",
    "CentralView": "policies.central_view",
    "Estimate": "results.intervals",
    "Fading": "physics.fading",
    "Motion": "physics.motion",
    "RateModel": "physics.rates",
    "Heard": "wardens.heard",
    "InputError": "errors",
    "JamView": "policies.views",
    "PartError": "errors",
    "Planner": "policies.base",
    "Result": "results.result",
    "Scenario": "scenario",
    "Simulation": "running.simulation",
    "SlotRecord": "engine.record",
    "WardenStrategy": "wardens.base",
    "Outlook": "wardens.heard",
    "audit": "experiments.audit",
    "compare": "experiments.compare",
    "load": "registry.scenarios",
    "read_trace": "trace.reader",
    "replay": "running.replay",
    "run": "running.run",
    "sweep": "experiments.sweeps.sweep",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from netsim.engine.record import SlotRecord as SlotRecord
    from netsim.errors import InputError as InputError
    from netsim.errors import PartError as PartError
    from netsim.experiments.audit import audit as audit
    from netsim.experiments.compare import compare as compare
    from netsim.experiments.sweeps.sweep import sweep as sweep
    from netsim.physics.fading import Fading as Fading
    from netsim.physics.motion import Motion as Motion
    from netsim.physics.rates import RateModel as RateModel
    from netsim.policies.base import Actor as Actor
    from netsim.policies.base import Planner as Planner
    from netsim.policies.central_view import CentralView as CentralView
    from netsim.policies.views import BidView as BidView
    from netsim.policies.views import JamView as JamView
    from netsim.registry.scenarios import load as load
    from netsim.results.intervals import Estimate as Estimate
    from netsim.results.result import Result as Result
    from netsim.running.replay import replay as replay
    from netsim.running.run import run as run
    from netsim.running.simulation import Simulation as Simulation
    from netsim.scenario import Scenario as Scenario
    from netsim.trace.reader import read_trace as read_trace
    from netsim.wardens.base import WardenStrategy as WardenStrategy
    from netsim.wardens.heard import Heard as Heard
    from netsim.wardens.heard import Outlook as Outlook


def __getattr__(name: str) -> Any:
    if name == "testing":
        return import_module("netsim.testing")
    if name not in _HOMES:
        raise AttributeError(f"module 'netsim' has no attribute {name!r}")
    return getattr(import_module(f"netsim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
