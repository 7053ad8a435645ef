"""Makes the design that a run is handed."""

from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.scenario import Scenario
from netsim.wardens.egc import EqualGain


def designed(scenario: Scenario) -> Setup:
    setup = Setup.of(scenario)
    if setup.strategy is not None and type(setup.strategy) is not EqualGain:
        raise InputError("wardens.strategy: only egc can be judged. Use egc.")
    return setup
