"""netsim: a simulator of covert relay networks.

Names are imported when first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_HOMES = {
    "netsim.channel.fading": ["Fading"],
    "netsim.channel.motion": ["Motion"],
    "netsim.channel.path_loss": ["PathLoss"],
    "netsim.channel.rates": ["RateModel"],
    "netsim.engine.node": ["NodeHandle"],
    "netsim.engine.record": ["SlotRecord"],
    "netsim.errors": ["InputError", "PartError"],
    "netsim.experiments.audit": ["audit"],
    "netsim.experiments.compare": ["compare"],
    "netsim.experiments.sweeps.sweep": ["sweep"],
    "netsim.numerics.intervals": ["Estimate"],
    "netsim.policies.base": ["Actor", "Planner"],
    "netsim.policies.central_view": ["CentralView"],
    "netsim.policies.views": ["BidView", "HopView", "JamView"],
    "netsim.processes.base": ["Process"],
    "netsim.radio.iq": ["iq"],
    "netsim.radio.scoring": ["score"],
    "netsim.registry.scenarios": ["load"],
    "netsim.results.result": ["Result"],
    "netsim.routing.base": ["GraphRouting", "Routing"],
    "netsim.routing.view": ["RouteView"],
    "netsim.running.replay": ["replay"],
    "netsim.running.run": ["run"],
    "netsim.running.simulation": ["Simulation"],
    "netsim.scenario": ["Scenario"],
    "netsim.trace.reader": ["read_trace"],
    "netsim.traffic.base": ["Traffic"],
    "netsim.wardens.base": ["WardenStrategy"],
    "netsim.wardens.heard": ["Heard", "Outlook"],
    "netsim_agents.environments.encoding": ["FunctionActor"],
    "netsim_agents.environments.relay_env": ["RelayEnv"],
    "netsim_agents.environments.vector_env": ["RelayVectorEnv"],
    "netsim_agents.export.export": ["export"],
    "netsim_agents.training.train": ["train"],
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names}
# `import *` leaves out what needs torch or an extra.
__all__ = [name for name, module in _HOME_OF.items() if module.startswith("netsim.") and ".radio." not in module]

if TYPE_CHECKING:
    from netsim.channel.fading import Fading as Fading
    from netsim.channel.motion import Motion as Motion
    from netsim.channel.path_loss import PathLoss as PathLoss
    from netsim.channel.rates import RateModel as RateModel
    from netsim.engine.node import NodeHandle as NodeHandle
    from netsim.engine.record import SlotRecord as SlotRecord
    from netsim.errors import InputError as InputError
    from netsim.errors import PartError as PartError
    from netsim.experiments.audit import audit as audit
    from netsim.experiments.compare import compare as compare
    from netsim.experiments.sweeps.sweep import sweep as sweep
    from netsim.numerics.intervals import Estimate as Estimate
    from netsim.policies.base import Actor as Actor
    from netsim.policies.base import Planner as Planner
    from netsim.policies.central_view import CentralView as CentralView
    from netsim.policies.views import BidView as BidView
    from netsim.policies.views import HopView as HopView
    from netsim.policies.views import JamView as JamView
    from netsim.processes.base import Process as Process
    from netsim.radio.iq import iq as iq
    from netsim.radio.scoring import score as score
    from netsim.registry.scenarios import load as load
    from netsim.results.result import Result as Result
    from netsim.routing.base import GraphRouting as GraphRouting
    from netsim.routing.base import Routing as Routing
    from netsim.routing.view import RouteView as RouteView
    from netsim.running.replay import replay as replay
    from netsim.running.run import run as run
    from netsim.running.simulation import Simulation as Simulation
    from netsim.scenario import Scenario as Scenario
    from netsim.trace.reader import read_trace as read_trace
    from netsim.traffic.base import Traffic as Traffic
    from netsim.wardens.base import WardenStrategy as WardenStrategy
    from netsim.wardens.heard import Heard as Heard
    from netsim.wardens.heard import Outlook as Outlook
    from netsim_agents.environments.encoding import FunctionActor as FunctionActor
    from netsim_agents.environments.relay_env import RelayEnv as RelayEnv
    from netsim_agents.environments.vector_env import RelayVectorEnv as RelayVectorEnv
    from netsim_agents.export.export import export as export
    from netsim_agents.training.train import train as train


def __getattr__(name: str) -> Any:
    if name == "testing":
        return import_module("netsim.testing")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'netsim' has no attribute {name!r}")
    return getattr(import_module(_HOME_OF[name]), name)


def __dir__() -> list[str]:
    return list(_HOME_OF)
