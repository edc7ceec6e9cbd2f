"""Refunds through two workers while everything around them fails, counted by the gateway's own record."""
