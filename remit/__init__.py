"""Remit: a durable runtime for teams of AI agents that touch money and other things that cannot be undone."""

import importlib
from typing import TYPE_CHECKING

from remit.agents.agent import Agent
from remit.agents.flow import flow
from remit.agents.model import Model, Price
from remit.agents.takeover import hand_to_person
from remit.agents.team import Budget, Team
from remit.agents.tools import tool
from remit.core.context import Context, Delivery
from remit.errors import RemitError
from remit.ledger.answers import DidNotHappen, Entry, Failed, Happened, Pending, Refused, StillUnknown, TryLater
from remit.ledger.effects import Approval, Cap, Confirm, Rate, Ticket, decision, effect
from remit.ledger.outcomes import Outcome
from remit.ledger.records import Operation
from remit.ledger.reducer import Reducer
from remit.protocol.attachments import Attachment
from remit.protocol.results import PanelReport, Reply, Report

if TYPE_CHECKING:
    from remit.client import Client, connect, migrate
    from remit.embedded import BlockingLedger, Ledger
    from remit.files import load_params
    from remit.ledger.http import post_once
    from remit.worker import Plugin
    from remit.workflows.run import Run
else:
    # Loaded on first use, so that declaring a team imports no I/O library. Temporal's sandbox imports a workflow's
    # module again, and asyncpg does not survive being imported twice.
    _LAZY = {
        "Client": "client",
        "connect": "client",
        "migrate": "client",
        "Ledger": "embedded",
        "BlockingLedger": "embedded",
        "load_params": "files",
        "post_once": "ledger.http",
        "Plugin": "worker",
        "Run": "workflows.run",
    }

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'remit' has no attribute {name!r}")
        return getattr(importlib.import_module(f"remit.{_LAZY[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


__all__ = [
    "Agent",
    "Approval",
    "Attachment",
    "BlockingLedger",
    "Budget",
    "Cap",
    "Client",
    "Confirm",
    "Context",
    "Delivery",
    "DidNotHappen",
    "Entry",
    "Failed",
    "Happened",
    "Ledger",
    "Model",
    "Operation",
    "Outcome",
    "PanelReport",
    "Pending",
    "Plugin",
    "Price",
    "Rate",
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
    "hand_to_person",
    "load_params",
    "migrate",
    "post_once",
    "tool",
]
