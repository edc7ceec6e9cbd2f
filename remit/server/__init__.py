"""The HTTP API and the console."""

from remit.server.running import Server, serving

__all__ = ["Server", "serving"]
