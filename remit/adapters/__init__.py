"""A `Ledger`'s effects as tools of another agent framework. Each module imports only its own framework."""
