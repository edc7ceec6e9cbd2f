"""Recorded airline support conversations from Sierra's tau-bench, played through the real stack."""
