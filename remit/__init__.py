"""Remit: a durable runtime for teams of AI agents that touch money and other things that cannot be undone."""

from remit.agents.agent import Agent
from remit.agents.effects import Approval, Cap, Ticket, decision, effect
from remit.agents.flow import flow
from remit.agents.ledger import Operation
from remit.agents.model import Model, Price
from remit.agents.outcomes import Context, Delivery, DidNotHappen, Happened, Refused, StillUnknown, TryLater
from remit.agents.reducer import Reducer
from remit.agents.results import Outcome, PanelReport, Reply, Report
from remit.agents.team import Budget, Team
from remit.agents.tools import tool
from remit.client import Client, connect, migrate
from remit.errors import RemitError
from remit.files import load_params
from remit.http_effects import post_once
from remit.worker import Plugin
from remit.workflows.run import Run

__all__ = [
    "Agent",
    "Approval",
    "Budget",
    "Cap",
    "Client",
    "Context",
    "Delivery",
    "DidNotHappen",
    "Happened",
    "Model",
    "Operation",
    "Outcome",
    "PanelReport",
    "Plugin",
    "Price",
    "Reducer",
    "Refused",
    "RemitError",
    "Reply",
    "Report",
    "Run",
    "StillUnknown",
    "Team",
    "Ticket",
    "TryLater",
    "connect",
    "decision",
    "effect",
    "flow",
    "load_params",
    "migrate",
    "post_once",
    "tool",
]
