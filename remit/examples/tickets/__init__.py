"""Ticket reply, a sequence: triage, research, a draft, and a send that waits for a person."""

from remit.examples.tickets.reply import team
from remit.examples.tickets.scripted import script

__all__ = ["script", "team"]
