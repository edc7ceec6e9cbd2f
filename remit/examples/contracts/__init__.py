"""Contract review, one agent for each item: code splits, an agent assesses each clause, and code decides."""

from remit.examples.contracts.assess import team
from remit.examples.contracts.scripted import script

__all__ = ["script", "team"]
