"""The ledger in your own process, under any agent. It needs Postgres alone."""

from remit.embedded.blocking import BlockingLedger, parts_of
from remit.embedded.ledger import Ledger

__all__ = ["BlockingLedger", "Ledger", "parts_of"]
