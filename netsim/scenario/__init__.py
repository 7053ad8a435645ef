"""Scenarios: frozen, validated descriptions of a network."""

from netsim.scenario.model import Scenario
from netsim.scenario.values import Part

__all__ = ["Part", "Scenario"]
