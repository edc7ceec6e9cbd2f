"""The simulation's second kind of scenario: two merchants on one ledger, at a provider whose refunds take their time.

`bank` is what really happened, `steps` are what callers, workers, webhooks and staff do, and `oracle` judges.
"""
