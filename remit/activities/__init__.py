"""The activities: model turns, tool calls, the ledger and delivery. Each is safe to repeat."""
