"""A real Temporal and a real Postgres on this machine, for development, demos and tests."""

from remit.local.postgres import Postgres
from remit.local.services import Services
from remit.local.temporal import Temporal

__all__ = ["Postgres", "Services", "Temporal"]
