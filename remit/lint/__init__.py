"""`remit check`: warnings about a team's declarations, and its graph."""
