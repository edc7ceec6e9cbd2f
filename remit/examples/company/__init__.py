"""Company review, a panel: three reviewers read the source, and an adjudicator reads only their reports."""

from remit.examples.company.panel import team
from remit.examples.company.scripted import script

__all__ = ["script", "team"]
